-- Starts both scripts for Ingresses. It has the state of a request, and the variables that pkg/internal/nginx lists.

---@class State
---@field target string The path and the query as the client sent them.
---@field uri string The decoded path. Control characters and percent signs stay escaped.
---@field args string
---@field authority string
---@field method string
---@field tls boolean
---@field scheme string The scheme, host and port that the client has used, which a trusted load balancer may report.
---@field public_host string
---@field port string
---@field variables table<string, string> The captures of the last match, and the variables that steps have set.
---@field edits table[] The response edits of the steps that have applied.
---@field cookies string[] The cookies to set in the response.
---@field has_certificate boolean|nil
---@field affinity_cookie string|nil
---@field page string|nil The body that replaces that of the response.
---@field rewritten boolean|nil
---@field reroute boolean|nil
---@field filters string|nil The access filters of the route that the request has left.
---@field forwarded boolean|nil

---@class Request
---@field handle userdata
---@field state State
---@field rule table A model.NginxRule.
---@field settings table The model.NginxSettings.
---@field responding boolean|nil
---@field expanded number|nil

-- Each step could otherwise double the size of a variable.
local max_expanded_bytes = 262144

---@param byte string
---@return string
local function escape_byte(byte)
  return string.format("%%%02X", byte:byte())
end

---@param text string
---@return string
local function escape_path(text)
  return (text:gsub('[%c "#<>?\\^`{|}\128-\255]', escape_byte))
end

---@param text string
---@return string
local function escape_component(text)
  return (text:gsub("[^%w%-._~]", escape_byte))
end

---@param authority string
---@return string
local function without_port(authority)
  return (authority:gsub(":%d*$", ""))
end

---@param handle userdata
---@return Request|nil request is nil for a request that the request script has left alone.
local function load_request(handle)
  local stored = handle:streamInfo():dynamicMetadata():get("gatehouse.nginx")
  return stored and stored.state and {
    handle = handle,
    state = stored.state,
    rule = handle:metadata():get("Rule") or {},
    settings = handle:filterContext():get("Settings"),
  }
end

---@param r Request
local function save(r)
  r.handle:streamInfo():dynamicMetadata():set("gatehouse.nginx", "state", r.state)
end

-- It does not return.
---@param r Request
---@param status number|string
---@param headers table<string, string>|nil
---@param body string|nil
local function respond(r, status, headers, body)
  save(r)
  headers = headers or {}
  headers[":status"] = tostring(status)
  -- Envoy would send the body, and a client would read it as the start of the next response.
  r.handle:respond(headers, headers[":status"] ~= "304" and body or nil)
end

-- Envoy would pass a request on after an error in a script, and so skip its access rules.
---@param script fun(handle: userdata)
---@return fun(handle: userdata)
local function failing_closed(script)
  return function(handle)
    local ok, problem = pcall(script, handle)
    if not ok then
      handle:logErr(tostring(problem))
      handle:respond({ [":status"] = "500" })
    end
  end
end

---@param r Request
---@return userdata
local function request_headers(r)
  return r.responding and r.handle:requestHeaders() or r.handle:headers()
end

---@param r Request
---@return string
local function client_address(r)
  return (without_port(r.handle:streamInfo():downstreamRemoteAddress()):gsub("[%[%]]", ""))
end

---@param r Request
---@return userdata|nil connection is nil unless the client has presented a certificate.
local function client_certificate(r)
  local connection = r.handle:streamInfo():downstreamSslConnection()
  return connection and connection:peerCertificatePresented() and connection or nil
end

-- The frontier %f lets a match start only where a name does. Otherwise a long name without a value takes quadratic time.
local cookie_pair = "%f[^=;, %z]([^=;, ]+)=([^;]*)"
local argument_pair = "%f[^=&%z]([^=&]+)=([^&]*)"

---@param text string
---@param pattern string It captures a name and a value.
---@param wanted string
---@return string|nil
local function find_pair(text, pattern, wanted)
  for name, value in text:gmatch(pattern) do
    if name:lower() == wanted:lower() then
      return value
    end
  end
end

---@type table<string, fun(r: Request, state: State): string|boolean|nil>
local builtin = {
  args = function(_, state) return state.args end,
  best_http_host = function(_, state) return state.public_host end,
  connection_upgrade = function(r) return request_headers(r):get("upgrade") and "upgrade" end,
  escaped_request_uri = function(_, state) return escape_component(state.target) end,
  host = function(_, state) return without_port(state.authority):lower() end,
  http_host = function(_, state) return state.authority end,
  https = function(_, state) return state.tls and "on" end,
  is_args = function(_, state) return state.args ~= "" and "?" end,
  pass_access_scheme = function(_, state) return state.scheme end,
  pass_port = function(_, state) return state.port end,
  proxy_add_x_forwarded_for = function(r) return request_headers(r):get("x-forwarded-for") end,
  remote_addr = client_address,
  request_id = function(r) return request_headers(r):get("x-request-id") end,
  request_method = function(_, state) return state.method end,
  request_uri = function(_, state) return state.target end,
  request_uri_without_slash = function(_, state) return (state.target:gsub("/$", "")) end,
  scheme = function(_, state) return state.tls and "https" or "http" end,
  server_port = function(_, state) return state.tls and "443" or "80" end,
  ssl_client_escaped_cert = function(r) return client_certificate(r) and client_certificate(r):urlEncodedPemEncodedPeerCertificate() end,
  ssl_client_i_dn = function(r) return client_certificate(r) and client_certificate(r):issuerPeerCertificate() end,
  ssl_client_s_dn = function(r) return client_certificate(r) and client_certificate(r):subjectPeerCertificate() end,
  ssl_client_verify = function(r)
    local certificate = client_certificate(r)
    return not certificate and "NONE" or certificate:peerCertificateValidated() and "SUCCESS" or "FAILED:certificate verify failed"
  end,
  uri = function(_, state) return state.uri end,
}

---@param r Request
---@param name string
---@return string
local function variable(r, name)
  local kind, rest = name:match("^(%a+)_(.+)$")
  local value
  if builtin[name] then
    value = builtin[name](r, r.state)
  elseif kind == "http" then
    value = request_headers(r):get((rest:gsub("_", "-")))
  elseif kind == "cookie" then
    value = find_pair(request_headers(r):get("cookie") or "", cookie_pair, rest)
  elseif kind == "arg" then
    value = find_pair(r.state.args, argument_pair, rest)
  else
    value = r.state.variables[name]
  end
  return value or ""
end

---@param r Request
---@param template table[]|nil
---@param escape_capture (fun(text: string): string)|nil
---@return string
local function expand(r, template, escape_capture)
  local values = {}
  for _, part in ipairs(template or {}) do
    local value = part.Variable and variable(r, part.Variable) or part.Text or ""
    table.insert(values, escape_capture and tonumber(part.Variable) and escape_capture(value) or value)
    r.expanded = (r.expanded or 0) + #value
    assert(r.expanded <= max_expanded_bytes, "the variables of a rule expand to too much text")
  end
  return table.concat(values)
end

-- It returns the request's headers in the form that httpCall takes.
---@param r Request
---@param overrides table[]|nil
---@param fixed table<string, string>
---@return table<string, string|string[]>
local function headers_for_call(r, overrides, fixed)
  local omitted = { connection = true, ["content-length"] = true, expect = true, ["transfer-encoding"] = true, upgrade = true, ["x-forwarded-proto"] = true }
  local headers = {}
  for name, value in pairs(request_headers(r)) do
    if not omitted[name] and not name:find("^:") and not name:find("^x%-gatehouse%-") and not name:find("^x%-envoy%-") then
      headers[name] = headers[name] or {}
      table.insert(headers[name], value)
    end
  end
  for name, value in pairs(fixed) do
    headers[name] = value
  end
  for _, header in ipairs(overrides or {}) do
    local value = expand(r, header.Value)
    if header.Name ~= "host" then
      headers[header.Name] = value ~= "" and value or nil
    elseif value ~= "" then
      headers[":authority"] = value
    end
  end
  return headers
end

---@param value string|string[]|nil
---@return string[]
local function as_list(value)
  return type(value) == "table" and value or { value }
end
