-- Rewrites the response of an authorization service. It runs in that service's Envoy cluster.

---@param byte string
---@return string
local function escape(byte)
  return string.format("%%%02X", byte:byte())
end

---@param handle userdata
function envoy_on_response(handle)
  local response = handle:headers()
  local status = response:get(":status")
  local context = handle:filterContext()
  if context:get(status) then
    response:replace(":status", "200")
    return
  end
  if status == "200" then
    response:replace(":status", "403")
    return
  end
  local sign_in = context:get("signInURL")
  local request = handle:requestHeaders()
  if status ~= "401" or not sign_in or request:get("authorization") then
    return
  end
  local target = request:get("x-forwarded-uri")
  -- A path suffices on the same host, and services accept it without a list of allowed domains.
  if sign_in:sub(1, 1) ~= "/" or target:match("^/[/\\]") then
    target = request:get("x-forwarded-proto"):match("^%a*") .. "://" .. request:get("x-forwarded-host") .. target
  end
  response:replace(":status", "302")
  response:replace("location", sign_in .. target:gsub("[^%w%-._~]", escape))
  response:remove("www-authenticate")
end
