-- Limits the size of each message in a gRPC stream. A script cannot end a stream that is under way, so the backend gets a
-- message with an invalid flag in place of one that is too large, and nothing after it. Its error is then reworded.

---@param handle userdata
function envoy_on_request(handle)
  local limit = handle:filterContext():get("limit")
  local prefix, remaining, refused = "", 0, false
  for chunk in handle:bodyChunks() do
    local bytes = chunk:getBytes(0, chunk:length())
    local position = 1 + remaining
    if refused then
      chunk:setBytes("")
    end
    -- A message starts with a flag of one byte and a length of four.
    while not refused and position <= #bytes do
      local start, missing = position, 5 - #prefix
      prefix = prefix .. bytes:sub(start, start + missing - 1)
      position = math.min(start + missing, #bytes + 1)
      if #prefix == 5 then
        local flag, a, b, c, d = prefix:byte(1, 5)
        local length = ((a * 256 + b) * 256 + c) * 256 + d
        refused = flag > 1 or length > limit
        if refused then
          handle:streamInfo():dynamicMetadata():set("gatehouse.size", "refused", true)
          chunk:setBytes(bytes:sub(1, start - 1) .. ("\255\0\0\0\0"):sub(-missing))
        end
        position, prefix = position + length, ""
      end
    end
    remaining = position - 1 - #bytes
  end
end

---@param handle userdata
function envoy_on_response(handle)
  local headers = handle:headers()
  local is_grpc = (headers:get("content-type") or ""):find("^application/grpc")
  local status = is_grpc and not headers:get("grpc-status") and handle:trailers() or headers
  if not handle:streamInfo():dynamicMetadata():get("gatehouse.size") then
    return
  end
  if not is_grpc then
    headers:replace(":status", "413")
  elseif status:get("grpc-status") then
    status:replace("grpc-status", "8")
    status:replace("grpc-message", "message too long")
  end
end
