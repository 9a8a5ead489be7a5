-- Follows nginx_steps.lua. Does what nginx does with a request before its rate limits and access rules.

---@param handle userdata
---@param settings table
---@return State
local function new_state(handle, settings)
  local request = handle:headers()
  local tls = handle:streamInfo():downstreamSslConnection() ~= nil
  local target = request:get("x-gatehouse-target")
  local state = {
    target = target,
    uri = request:get("x-gatehouse-uri"),
    args = target:match("%?(.*)") or "",
    authority = request:get(":authority"),
    public_host = request:get(":authority"),
    method = request:get(":method"),
    tls = tls,
    scheme = tls and "https" or "http",
    port = tls and "443" or "80",
    variables = {},
    edits = {},
    cookies = {},
  }
  -- Only a trusted hop's headers are left by now.
  if settings.ForwardedHeaders then
    state.scheme = (request:get("x-forwarded-proto") or ""):lower():match("^https?") or state.scheme
    state.public_host = (request:get("x-forwarded-host") or ""):match("^[%w%-._:%[%]]+") or state.public_host
    state.port = (request:get("x-forwarded-port") or ""):match("^%d+") or state.port
  end
  return state
end

---@param r Request
---@param check table A model.ClientCheck.
local function check_client(r, check)
  -- The connection may have been opened for another host, whose CA proves nothing here.
  if r.handle:headers():get("x-gatehouse-client-ca") ~= check.CA then
    respond(r, 421)
  end
  local verdict = variable(r, "ssl_client_verify")
  if verdict == "NONE" and not check.AllowsNone or verdict:find("^FAILED") and not check.AllowsUnverified then
    if check.ErrorPage then
      respond(r, 302, { location = absolute(r, check.ErrorPage) })
    end
    respond(r, 400, nil, "A valid client certificate is required.\n")
  end
  local described = { verify = "ssl_client_verify", ["subject-dn"] = "ssl_client_s_dn", ["issuer-dn"] = "ssl_client_i_dn" }
  described.cert = check.ForwardCertificate and "ssl_client_escaped_cert" or nil
  for suffix, name in pairs(described) do
    local value = variable(r, name)
    if value ~= "" then
      r.handle:headers():replace("ssl-client-" .. suffix, value)
    end
  end
end

-- The forward script goes on with the new route's rule.
---@param r Request
local function reroute(r)
  local request = r.handle:headers()
  request:replace(":path", (target_for_backend(r.state):gsub("^[^?]*", function(path) return (path:gsub("//+", "/")) end)))
  request:replace("x-gatehouse-uri", r.state.uri)
  request:replace("x-gatehouse-args", r.state.args)
  r.state.filters = r.rule.filters
  r.handle:clearRouteCache()
end

envoy_on_request = failing_closed(function(handle)
  local host = handle:virtualHost():metadata()
  if host:get("gateway") then
    return
  end
  local settings = handle:filterContext():get("Settings")
  local r = { handle = handle, settings = settings, rule = handle:metadata():get("Rule") or {}, state = new_state(handle, settings) }
  r.state.has_certificate = host:get("HasCertificate")
  if r.rule.OmitsLog then
    handle:streamInfo():dynamicMetadata():set("gatehouse.nginx", "logged", false)
  end
  if r.state.method == "TRACE" then
    respond(r, 405)
  end
  local clients = r.state.tls and host:get("Clients")
  if clients then
    check_client(r, clients)
  end
  run_steps(r, r.rule.ServerSteps, "gatehouse.patterns")
  if r.state.rewritten then
    r.state.reroute = true -- Any rewrite of a server is followed by the choice of a location.
  else
    check_length(r)
    run_steps(r, r.rule.Steps, "gatehouse.patterns")
  end
  redirect_to_https(r, r.state.has_certificate)
  if r.state.reroute then
    reroute(r)
  end
  save(r)
end)
