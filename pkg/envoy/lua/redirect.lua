-- Sets the scheme and the port of a redirect from the client's request, which Envoy's redirect action cannot do.

local default_ports = { http = "80", https = "443" }

---@param handle userdata
function envoy_on_request(handle)
  -- An earlier filter may respond with a redirect of its own, which must stay as it is.
  handle:streamInfo():dynamicMetadata():set("gatehouse.redirect", "reached", true)
end

---@param handle userdata
function envoy_on_response(handle)
  local scheme, host, rest = (handle:headers():get("location") or ""):match("^(%a+)://([^/]*)(.*)$")
  if not scheme or not handle:streamInfo():dynamicMetadata():get("gatehouse.redirect") then
    return
  end
  local context = handle:filterContext()
  local request = handle:requestHeaders()
  local forwarded = (request:get("x-forwarded-proto") or ""):lower():match("^%a*")
  if context:get("forwardedScheme") and default_ports[forwarded] then
    scheme = forwarded
  end
  local port = context:get("requestPort") and request:get(":authority"):match(":(%d+)$") or context:get("port")
  host = host:gsub(":%d*$", "")
  if port and port ~= default_ports[scheme] then
    host = host .. ":" .. port
  end
  handle:headers():replace("location", scheme .. "://" .. host .. rest)
end
