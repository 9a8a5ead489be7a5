-- Follows nginx_request.lua. Edits the response to a request for an Ingress.

local hidden_by_nginx = { "x-pad", "x-accel-expires", "x-accel-redirect", "x-accel-limit-rate", "x-accel-buffering", "x-accel-charset" }
-- nginx's add_header applies only to these.
local successes = { [200] = true, [201] = true, [204] = true, [206] = true, [301] = true, [302] = true, [303] = true, [304] = true, [307] = true, [308] = true }

---@param handle userdata
---@param body string
local function replace_body(handle, body)
  local sent = false
  for chunk in handle:bodyChunks() do
    chunk:setBytes(sent and "" or body)
    sent = true
  end
  if not sent and body ~= "" then
    handle:body(true):setBytes(body)
  end
end

---@param r Request
---@param text string
---@param replacement table|nil
---@return string|nil replaced is nil if the text does not start with the prefix.
local function replace_prefix(r, text, replacement)
  local from = replacement and expand(r, replacement.From)
  return from and text:sub(1, #from) == from and expand(r, replacement.To) .. text:sub(#from + 1) or nil
end

---@param r Request
---@param cookie string
---@return string
local function rewrite_cookie(r, cookie)
  local domain = r.rule.CookieDomain
  return (cookie:gsub("(; *)(%a+)=([^;]*)", function(separator, name, value)
    if name:lower() == "path" then
      value = replace_prefix(r, value, r.rule.CookiePath) or value
    elseif name:lower() == "domain" and domain and value:lower():gsub("^%.", "") == expand(r, domain.From):lower() then
      value = value:match("^%.?") .. expand(r, domain.To)
    end
    return separator .. name .. "=" .. value
  end))
end

---@param r Request
---@param response userdata
local function edit_backend_headers(r, response)
  for _, name in ipairs(hidden_by_nginx) do
    response:remove(name)
  end
  local location = replace_prefix(r, response:get("location") or "", r.rule.Location)
  if location then
    response:replace("location", absolute(r, location))
  end
  if r.rule.CookiePath or r.rule.CookieDomain then
    local cookies = {}
    for index = 0, response:getNumValues("set-cookie") - 1 do
      table.insert(cookies, rewrite_cookie(r, response:getAtIndex("set-cookie", index)))
    end
    response:remove("set-cookie")
    for _, cookie in ipairs(cookies) do
      response:add("set-cookie", cookie)
    end
  end
end

---@param r Request
---@param response userdata
---@param edits table[]|nil
---@param skips_additions boolean|nil
local function apply_edits(r, response, edits, skips_additions)
  local succeeds = successes[tonumber(response:get(":status"))]
  for _, edit in ipairs(edits or {}) do
    local value = expand(r, edit.Value)
    if edit.Kind == "set" then
      response:remove(edit.Name)
    end
    if value ~= "" and (edit.Kind == "set" or not skips_additions and (succeeds or edit.Kind == "addAlways")) then
      response:add(edit.Name, value)
    end
  end
end

---@param r Request
local function edit_headers(r)
  local response, state = r.handle:headers(), r.state
  if not r.settings.KeepServerHeader then
    response:remove("server")
  end
  if state.tls and r.settings.HSTS and not r.rule.OmitsHSTS then
    response:replace("strict-transport-security", r.settings.HSTS)
  end
  local step_adds = false
  for _, edit in ipairs(state.edits) do
    step_adds = step_adds or edit.Kind ~= "set"
  end
  apply_edits(r, response, r.settings.ResponseEdits)
  apply_edits(r, response, r.rule.ResponseEdits, step_adds)
  apply_edits(r, response, state.edits)
  local subrequest = r.rule.Subrequest
  if successes[tonumber(response:get(":status"))] or subrequest and subrequest.AlwaysSetsCookie then
    for _, cookie in ipairs(state.cookies) do
      response:add("set-cookie", cookie)
    end
  end
  if state.affinity_cookie then
    response:add("set-cookie", state.affinity_cookie)
  end
end

---@param handle userdata
function envoy_on_response(handle)
  local r = load_request(handle)
  if not r then
    return
  end
  r.responding = true
  if r.state.forwarded then
    edit_backend_headers(r, handle:headers())
  end
  edit_headers(r)
  if r.state.page and r.state.method ~= "HEAD" then
    replace_body(handle, r.state.page)
  end
end
