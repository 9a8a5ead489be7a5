-- Puts nginx's $host into a header, where the filter for patterns can test it.

---@param handle userdata
function envoy_on_request(handle)
  local request = handle:headers()
  request:replace("x-gatehouse-host", request:get(":authority"):gsub(":%d*$", ""):lower())
end
