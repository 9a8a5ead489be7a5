-- Follows nginx_forward.lua. Replaces an error response. A script that has waited for a call cannot replace a body any more,
-- so nginx_response.lua does that.

local max_error_page_bytes = 131072

-- It replaces the status and the headers, and returns the new body.
---@param r Request
---@return string
local function fetch_error_page(r)
  local page, body = { [":status"] = "404" }, ""
  if r.rule.ErrorsCluster then
    local request = headers_for_call(r, r.rule.Errors.Headers, {
      [":method"] = r.state.method,
      [":authority"] = r.state.public_host,
      [":path"] = "/" .. variable(r, "is_args") .. r.state.args,
      ["x-code"] = r.handle:headers():get(":status"),
      ["x-original-uri"] = r.state.target,
    })
    page, body = r.handle:httpCall(r.rule.ErrorsCluster, request, nil, { timeout_ms = 2000, return_duplicate_headers = true })
  end
  body = #(body or "") <= max_error_page_bytes and body or ""
  local response = r.handle:headers()
  local old = {}
  for name in pairs(response) do
    old[name] = name ~= "www-authenticate" or nil
  end
  for name in pairs(old) do
    response:remove(name)
  end
  for name, values in pairs(page) do
    for _, value in ipairs(as_list(values)) do
      response:add(name, value)
    end
  end
  for _, name in ipairs({ "connection", "transfer-encoding", "x-envoy-upstream-service-time" }) do
    response:remove(name)
  end
  response:replace("content-length", #body)
  return body
end

---@param handle userdata
function envoy_on_response(handle)
  local rule = handle:metadata():get("Rule")
  local r = rule and (rule.Limited or rule.Errors) and load_request(handle)
  if not r then
    return
  end
  r.responding = true
  local response = handle:headers()
  if rule.Limited and not r.state.forwarded and response:get(":status") == "429" then
    response:replace(":status", r.settings.LimitStatus)
    response:remove("retry-after")
  end
  local status = tonumber(response:get(":status"))
  for _, replaced in ipairs(rule.Errors and rule.Errors.Statuses or {}) do
    if replaced == status then
      r.state.page = fetch_error_page(r)
      return save(r)
    end
  end
end
