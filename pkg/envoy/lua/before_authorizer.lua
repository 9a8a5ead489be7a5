-- Precedes a gRPC authorization service. With after_authorizer.lua, it keeps the service from changing where a message ends.

---@param handle userdata
function envoy_on_request(handle)
  local request = handle:headers()
  local sent = { method = request:get(":method"), length = request:get("content-length"), upgrade = request:get("upgrade") }
  handle:streamInfo():dynamicMetadata():set("gatehouse.framing", "request", sent)
end

---@param handle userdata
function envoy_on_response(handle)
  local state = handle:streamInfo():dynamicMetadata():get("gatehouse.framing")
  if not state or not state.request then
    return
  end
  local response = handle:headers()
  if state.allowed and state.response then
    response:replace(":status", state.response.status)
    if state.response.length then
      response:replace("content-length", state.response.length)
    else
      response:remove("content-length")
    end
    return
  end
  -- Envoy sends a refusal's body even with a status after which a client expects none.
  local status = tonumber(response:get(":status"))
  local has_body = (response:get("content-length") or "0") ~= "0"
  if status < 200 or status > 999 or has_body and (status == 204 or status == 304) then
    response:replace(":status", "403")
  end
end
