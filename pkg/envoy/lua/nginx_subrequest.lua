-- Follows nginx_steps.lua. Asks an authorization service about a request, as ingress-nginx's auth-url does.

local subrequest_timeout_ms = 10000

---@param r Request
---@param subrequest table A model.Subrequest.
---@return table<string, string|string[]>
local function send_subrequest(r, subrequest)
  local address = client_address(r)
  local headers = headers_for_call(r, subrequest.Headers, {
    [":method"] = subrequest.Method,
    [":authority"] = expand(r, subrequest.Host),
    [":path"] = expand(r, subrequest.Path):gsub("[^!-~]", escape_byte),
    ["x-original-url"] = variable(r, "scheme") .. "://" .. r.state.authority .. r.state.target,
    ["x-original-method"] = r.state.method,
    ["x-auth-request-redirect"] = r.state.target,
    ["x-sent-from"] = "nginx-ingress-controller",
    ["x-real-ip"] = address,
    ["x-forwarded-for"] = r.settings.FullForwardedFor and variable(r, "proxy_add_x_forwarded_for") or address,
  })
  return (r.handle:httpCall(r.rule.SubrequestCluster, headers, nil, { timeout_ms = subrequest_timeout_ms, return_duplicate_headers = true, send_xff = false }))
end

---@param r Request
---@param subrequest table
local function authorize(r, subrequest)
  local by_address = r.handle:streamInfo():dynamicMetadata():get("envoy.filters.http.rbac") or {}
  -- After a rewrite, the result is that of the first rule. A rule without filters has no addresses of its own.
  local listed = r.rule.filters and by_address.shadow_engine_result == "allowed"
  local response = listed and { [":status"] = "200" } or send_subrequest(r, subrequest)
  local status = tonumber(response[":status"])
  local function header(name)
    return table.concat(as_list(response[name]), ", ")
  end
  r.state.cookies = as_list(response["set-cookie"])
  for _, copied in ipairs(subrequest.Variables or {}) do
    r.state.variables[copied.Name] = header(copied.Header)
  end
  if status == 401 and subrequest.SignIn then
    respond(r, 302, { location = absolute(r, expand(r, subrequest.SignIn)) })
  elseif status == 401 then
    respond(r, 401, { ["www-authenticate"] = response["www-authenticate"] })
  elseif status == 403 then
    respond(r, 403)
  elseif status < 200 or status > 299 then
    respond(r, 500)
  end
  -- A client must not be able to set these, even if its address has admitted it.
  for _, name in ipairs(subrequest.BackendHeaders or {}) do
    r.handle:headers():remove(name)
    if header(name) ~= "" then
      r.handle:headers():add(name, header(name))
    end
  end
end
