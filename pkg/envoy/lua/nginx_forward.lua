-- Follows nginx_subrequest.lua. Does what nginx does with a request after its access rules.

local internal_headers = {
  "x-gatehouse-target", "x-gatehouse-uri", "x-gatehouse-args", "x-gatehouse-host", "x-gatehouse-client-ca", "x-gatehouse-subject",
}
local not_idempotent = { POST = true, PATCH = true, LOCK = true }

-- It goes on with the rule that a rewrite has sent the request to.
---@param r Request
local function enter_again(r)
  -- Envoy has run the access filters of the first rule, and cannot run others.
  if r.rule.filters and r.rule.filters ~= r.state.filters then
    respond(r, 403, nil, "The path is rewritten to one with other access rules.\n")
  end
  r.state.reroute = nil
  r.state.edits = {}
  check_length(r)
  run_steps(r, r.rule.Steps, "gatehouse.patterns_again")
  if r.state.reroute then
    respond(r, 500, nil, "The path is rewritten more than once.\n")
  end
  redirect_to_https(r, r.state.has_certificate)
end

-- Many application servers cannot read a body of unknown length.
---@param r Request
local function buffer_body(r)
  local request = r.handle:headers()
  if request:get("content-length") or request:get("upgrade") and not request:get("transfer-encoding") then
    return
  end
  local body = r.handle:body()
  if body then
    check_length(r, body:length())
    r.handle:headers():replace("content-length", body:length())
  end
end

---@param r Request
---@param affinity table A model.Affinity.
---@return string
local function affinity_key(r, affinity)
  local key = variable(r, "cookie_" .. affinity.Cookie)
  if key ~= "" then
    return key
  end
  key = r.handle:timestampString(EnvoyTimestampResolution.MICROSECOND) .. "." .. math.random(1e9)
  local cookie = affinity.Cookie .. "=" .. key .. affinity.Attributes
  if affinity.ExpiresSeconds then
    cookie = cookie .. os.date("!; Expires=%a, %d %b %Y %H:%M:%S GMT", os.time() + affinity.ExpiresSeconds)
  end
  r.state.affinity_cookie = cookie .. ((affinity.Secure or r.state.tls) and "; Secure" or "")
  return key
end

---@param r Request
---@return table<string, string> headers has the empty string for those to remove.
local function headers_for_backend(r)
  local state, upstream = r.state, upstream_of(r)
  local address = client_address(r)
  local forwarded_for = variable(r, "proxy_add_x_forwarded_for")
  local headers = {
    host = state.public_host,
    ["x-real-ip"] = address,
    ["x-forwarded-for"] = r.settings.FullForwardedFor and forwarded_for or address,
    ["x-original-forwarded-for"] = forwarded_for:match("^(.*),") or "",
    ["x-forwarded-host"] = state.public_host,
    ["x-forwarded-port"] = state.port,
    ["x-forwarded-proto"] = state.scheme,
    ["x-forwarded-scheme"] = state.scheme,
    ["x-scheme"] = state.scheme,
  }
  if variable(r, "http_upgrade") ~= "" then
    headers.connection = "upgrade"
  end
  if not variable(r, "http_content_type"):find("^application/grpc") then
    headers.te = ""
  end
  if upstream.RetriesNonIdempotent or not not_idempotent[state.method] then
    headers["x-envoy-retry-on"] = upstream.RetryOn
  end
  if r.rule.Affinity or r.rule.HashBy then
    headers["x-gatehouse-hash"] = r.rule.Affinity and affinity_key(r, r.rule.Affinity) or "=" .. expand(r, r.rule.HashBy)
  end
  for _, list in ipairs({ r.settings.RequestHeaders or {}, r.rule.RequestHeaders or {} }) do
    for _, header in ipairs(list) do
      headers[header.Name] = expand(r, header.Value)
    end
  end
  headers[":authority"] = headers.host ~= "" and headers.host or nil
  headers.host = nil
  headers[":path"] = target_for_backend(state)
  return headers
end

envoy_on_request = failing_closed(function(handle)
  local r = load_request(handle)
  local headers = {}
  if r then
    if r.state.reroute then
      enter_again(r)
    end
    if r.rule.Subrequest then
      authorize(r, r.rule.Subrequest)
    end
    if upstream_of(r).BuffersBody then
      buffer_body(r)
    end
    headers = headers_for_backend(r)
    r.state.forwarded = true
    save(r)
  end
  local request = handle:headers()
  for _, name in ipairs(internal_headers) do
    request:remove(name)
  end
  for name, value in pairs(headers) do
    if value == "" then
      request:remove(name)
    else
      request:replace(name, value)
    end
  end
end)
