-- Follows readings.lua. Routes a request by its path as nginx normalizes it. The backend still gets the path as it was sent.

---@param path string
---@return string|nil normalized is decoded. It is nil for a path that nginx refuses.
---@return boolean|nil had_dots
local function normalize(path)
  if path:gsub("%%%x%x", ""):find("%", 1, true) or path:find("%00", 1, true) then
    return nil
  end
  local plain = path:gsub("%%(%x%x)", decoded)
  local segments, had_dots = {}, false
  for segment in plain:gmatch("[^/]+") do
    had_dots = had_dots or segment == "." or segment == ".."
    if segment == ".." and not table.remove(segments) then
      return nil
    elseif segment ~= "." and segment ~= ".." then
      table.insert(segments, segment)
    end
  end
  if plain:find("/%.?%.?$") then
    table.insert(segments, "")
  end
  return "/" .. table.concat(segments, "/"), had_dots
end

---@param handle userdata
---@return boolean
local function streams_body(handle)
  local request = handle:headers()
  local method = request:get(":method")
  return request:get("transfer-encoding") ~= nil or not request:get("content-length") and method ~= "GET" and method ~= "HEAD"
end

-- check_reading.lua then refuses the request if a backend could take the path for that of a route with other access rules.
---@param handle userdata
---@param sent string
---@param located string
---@param query string
local function list_other_readings(handle, sent, located, query)
  local readings = readings_of(sent)
  local targets = {}
  for _, reading in ipairs({ sent, unpack(readings or {}) }) do
    if reading ~= located then
      table.insert(targets, reading .. query)
    end
  end
  if not readings or #targets > handle:filterContext():get("maxReadings") then
    handle:respond({ [":status"] = "400" }, "The path is ambiguous.\n")
  end
  table.insert(targets, located .. query)
  local state = handle:streamInfo():dynamicMetadata()
  state:set("gatehouse.spelling", "targets", targets)
  state:set("gatehouse.spelling", "protection", handle:metadata():get("protection") or "")
end

---@param handle userdata
function envoy_on_request(handle)
  local request = handle:headers()
  local sent, query = request:get(":path"):match("^([^?]*)(.*)$")
  local normalized, had_dots = normalize(sent)
  if not normalized then
    handle:respond({ [":status"] = "400" }, "The path is not valid.\n")
  end
  local located = normalized:gsub(unsafe, escaped)
  local redirect = { [":status"] = "307", location = located .. query }
  local host = handle:virtualHost():metadata()
  local protected = host:get("protected")
  if host:get("gateway") and had_dots then
    handle:respond(redirect)
  elseif host:get("gateway") then
    return list_readings(handle)
  end

  -- Only the first call of handle:metadata() looks the route up, so the first route is read in another way.
  local first = handle:route():metadata()
  local filters = first:get("filters")
  local size = first:get("size")
  request:replace(":path", located .. query)
  request:replace("x-gatehouse-uri", (normalized:gsub("[%c%%]", escaped)))
  handle:clearRouteCache()
  local route = handle:metadata()
  if route:get("filters") ~= filters or route:get("size") ~= size and streams_body(handle) then
    handle:respond(redirect)
  end
  if protected and had_dots then
    -- A backend that does not resolve dot segments would see another path than the access rules have.
    sent = located
    request:replace("x-gatehouse-target", located .. query)
  end
  if protected then
    list_other_readings(handle, sent, located, query)
  end
end
