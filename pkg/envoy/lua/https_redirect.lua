-- Redirects a request to HTTPS, unless a trusted load balancer has received it that way.

---@param handle userdata
function envoy_on_request(handle)
  local request = handle:headers()
  if (request:get("x-forwarded-proto") or ""):lower():match("^https") then
    return
  end
  local context = handle:filterContext()
  local host = request:get(":authority"):gsub(":%d*$", "")
  handle:respond({ [":status"] = context:get("status"), location = "https://" .. host .. context:get("port") .. request:get(":path") })
end
