-- Makes a size limit apply to each message of a gRPC stream. It runs before and after the filter that counts the body's bytes.
-- The first run takes away the bytes of acceptable messages, and the second puts them back.

-- Envoy passes one chunk through both runs before it handles any other.
local hidden = ""

---@param handle userdata
---@param limit number
local function hide(handle, limit)
  local prefix, remaining, acceptable = "", 0, true
  for chunk in handle:bodyChunks() do
    local bytes = chunk:getBytes(0, chunk:length())
    local position = 1 + remaining
    -- A message starts with a flag of one byte and a length of four.
    while acceptable and position <= #bytes do
      local missing = 5 - #prefix
      prefix = prefix .. bytes:sub(position, position + missing - 1)
      position = position + missing
      if #prefix < 5 then
        position = #bytes + 1
      else
        local flag, a, b, c, d = prefix:byte(1, 5)
        local length = ((a * 256 + b) * 256 + c) * 256 + d
        acceptable = flag <= 1 and length <= limit
        position, prefix = position + length, ""
      end
    end
    remaining = position - 1 - #bytes
    hidden = acceptable and bytes or ""
    chunk:setBytes(acceptable and "" or bytes)
  end
end

---@param handle userdata
function envoy_on_request(handle)
  local headers = handle:headers()
  local is_grpc = ((headers:get("content-type") or "") .. "+"):find("^application/grpc%+")
  if not is_grpc or headers:get("content-length") or handle:streamInfo():protocol() ~= "HTTP/2" then
    return
  end
  local limit = handle:filterContext():get("limit")
  if limit then
    return hide(handle, limit)
  end
  for chunk in handle:bodyChunks() do
    if hidden ~= "" then
      chunk:setBytes(hidden)
      hidden = ""
    end
  end
end
