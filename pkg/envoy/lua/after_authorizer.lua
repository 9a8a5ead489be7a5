-- Follows a gRPC authorization service. A response passes this script first, and before_authorizer.lua last.

-- The method decides whether a response has a body only if it is one of these.
local framing = { HEAD = true, CONNECT = true }

---@param handle userdata
function envoy_on_request(handle)
  local metadata = handle:streamInfo():dynamicMetadata()
  local sent = metadata:get("gatehouse.framing").request
  local request = handle:headers()
  metadata:set("gatehouse.framing", "allowed", true)
  if framing[sent.method] or framing[request:get(":method")] then
    request:replace(":method", sent.method)
  end
  -- For an upgrade request, Envoy would tell the backend that there is no body.
  if not sent.upgrade then
    request:remove("upgrade")
  end
  request:remove("transfer-encoding")
  if sent.length then
    request:replace("content-length", sent.length)
  else
    request:remove("content-length")
  end
end

---@param handle userdata
function envoy_on_response(handle)
  local response = handle:headers()
  local received = { status = response:get(":status"), length = response:get("content-length") }
  handle:streamInfo():dynamicMetadata():set("gatehouse.framing", "response", received)
end
