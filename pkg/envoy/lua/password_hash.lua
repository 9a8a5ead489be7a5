-- Finds the password hash of the request's user, for the agent to verify. The agent refuses a request without this metadata.

---@param handle userdata
function envoy_on_request(handle)
  local context = handle:filterContext()
  local encoded = (handle:headers():get("authorization") or ""):match("^Basic (.*)")
  local name = (encoded and handle:base64Decode(encoded) or ""):match("^([^:]+):")
  local user, hash = "", ""
  if name then
    local users = context:get("gatehouse.dev/sensitive")
    -- An unknown user gets the first entry, so that the time of a refusal does not tell whether a user exists.
    local start = users:find("\n" .. handle:base64Escape(name) .. ":", 1, true) or 1
    user, hash = users:match("^\n([^:]*):([^\n]*)", start)
  end
  local namespace = context:get("namespace")
  local metadata = handle:streamInfo():dynamicMetadata()
  metadata:set(namespace, "user", user)
  metadata:set(namespace, "gatehouse.dev/sensitive", hash)
  metadata:set(namespace, "settings", context:get("settings"))
end
