-- Follows nginx_variables.lua. Applies the steps of a rule, as nginx's rewrite phase does.

-- Envoy stores no result of 8 KiB or more, and nginx refuses a header of that size too.
local max_tested_bytes = 8000
local redirects = { [301] = true, [302] = true, [303] = true, [307] = true, [308] = true }

---@param r Request
---@param location string
---@return string
local function absolute(r, location)
  if location:sub(1, 1) ~= "/" or r.rule.RelativeRedirects and not location:find("^/[/\\]") then
    return location
  end
  return variable(r, "scheme") .. "://" .. variable(r, "host") .. location
end

-- It reads the result that Envoy has stored for a pattern, and keeps the captures of a match.
---@param r Request
---@param pattern table
---@param results table<string, string>
---@return boolean
local function matches(r, pattern, results)
  local value = variable(r, pattern.Variable)
  if value == "" then
    return pattern.MatchesEmpty == true
  end
  if pattern.Variable == "uri" and r.state.reroute then
    return false -- The result is for the old path. The next rule tests the new one.
  end
  local result = results[pattern.Key]
  if not result or #value > max_tested_bytes or value:find("\1", 1, true) then
    respond(r, 400, nil, "A header or the path is too long, or is not valid.\n")
  end
  if result:sub(1, 1) ~= "\1" then
    return false
  end
  local captures = result:sub(2):gmatch("([^\1]*)\1")
  for index = 1, 9 do
    r.state.variables[tostring(index)] = captures()
  end
  return true
end

---@param r Request
---@param conditions table[]|nil
---@param results table<string, string>
---@return boolean
local function holds(r, conditions, results)
  for _, condition in ipairs(conditions or {}) do
    local met
    if condition.Pattern then
      met = matches(r, condition.Pattern, results)
    elseif condition.Equals then
      met = variable(r, condition.Variable) == expand(r, condition.Equals)
    else
      met = not variable(r, condition.Variable):find("^0?$")
    end
    if met == (condition.Negated == true) then
      return false
    end
  end
  return true
end

---@param r Request
---@param action table
local function give_return(r, action)
  if redirects[action.Status] then
    respond(r, action.Status, { location = absolute(r, expand(r, action.Text, escape_path)) })
  end
  respond(r, action.Status, { ["content-type"] = action.ContentType }, action.Text and expand(r, action.Text))
end

---@param text string
---@return string
local function escape_argument(text)
  return (escape_path(text):gsub("[&+;]", escape_byte))
end

---@param r Request
---@param rewrite table
local function apply_rewrite(r, rewrite)
  local state = r.state
  local args = expand(r, rewrite.Query, escape_argument)
  if not rewrite.DropsQuery and state.args ~= "" then
    args = args .. (args ~= "" and "&" or "") .. state.args
  end
  if rewrite.RedirectStatus then
    respond(r, rewrite.RedirectStatus, { location = absolute(r, expand(r, rewrite.Path, escape_path)) .. (args ~= "" and "?" or "") .. args })
  end
  local path = expand(r, rewrite.Path)
  if path == "" then
    respond(r, 500, nil, "The rewritten path is empty.\n")
  end
  state.uri = path:gsub("^[^/]", "/%0")
  -- A capture can start inside a segment, so /static../admin could become /public/../admin.
  if (state.uri .. "/"):gsub("%%2[eE]", "."):gsub("%%2[fF]", "/"):find("[/\\]%.%.[/\\;]") then
    respond(r, 400, nil, "The rewritten path has a dot segment.\n")
  end
  state.args = args
  state.rewritten = true
  state.reroute = rewrite.Flag ~= "break" or nil
end

---@param r Request
---@param steps table[]|nil
---@param namespace string It holds the results of the patterns.
local function run_steps(r, steps, namespace)
  if not steps then
    return
  end
  local results = r.handle:streamInfo():dynamicMetadata():get(namespace) or {}
  for _, step in ipairs(steps) do
    if holds(r, step.If, results) then
      for _, edit in ipairs(step.Edits or {}) do
        table.insert(r.state.edits, edit)
      end
      for _, action in ipairs(step.Actions or {}) do
        if action.Return then
          give_return(r, action.Return)
        elseif action.Set then
          r.state.variables[action.Set.Name] = expand(r, action.Set.Value)
        elseif action.Break then
          r.state.reroute = nil
          return
        elseif matches(r, action.Rewrite.Pattern, results) then
          apply_rewrite(r, action.Rewrite)
          if action.Rewrite.Flag then
            return
          end
        end
      end
    end
  end
end

---@param r Request
---@param has_certificate boolean|nil
local function redirect_to_https(r, has_certificate)
  local rule, state = r.rule, r.state
  if state.scheme ~= "http" or rule.HTTPS == "never" or rule.HTTPS ~= "always" and not has_certificate then
    return
  end
  local target = variable(r, rule.KeepTrailingSlash and "request_uri" or "request_uri_without_slash")
  respond(r, r.settings.RedirectStatus, { location = "https://" .. without_port(state.public_host) .. (rule.PortInRedirect and ":443" or "") .. target })
end

---@param r Request
---@return table
local function upstream_of(r)
  return r.rule.Upstream or r.settings.Upstream
end

---@param r Request
---@param length number|nil It defaults to what the request states.
local function check_length(r, length)
  length = length or tonumber(r.handle:headers():get("content-length") or "")
  local limit = upstream_of(r).MaxBodyBytes
  if length and limit > 0 and length > limit then
    respond(r, 413, nil, "The request body is too large.\n")
  end
end

---@param state State
---@return string
local function target_for_backend(state)
  if not state.rewritten then
    return state.target
  end
  return escape_path(state.uri) .. (state.args ~= "" and "?" or "") .. state.args:gsub("[%c #]", escape_byte)
end
