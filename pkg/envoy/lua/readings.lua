-- Lists the paths that a backend may take the request's path for. It must agree with Readings in pkg/internal/spelling.

local unsafe = "[^%w%-._~!$&'()*+,;=:@/]"

---@type table<string, string>
local escaped = {}
---@type table<string, string>
local decoded = {}
for byte = 0, 255 do
  escaped[string.char(byte)] = string.format("%%%02X", byte)
end
for high in ("0123456789abcdefABCDEF"):gmatch(".") do
  for low in ("0123456789abcdefABCDEF"):gmatch(".") do
    decoded[high .. low] = string.char(tonumber(high .. low, 16))
  end
end

---@param segment string
---@return string
local function canonical_segment(segment)
  return (segment:gsub("%%(%x%x)", decoded):gsub(unsafe, escaped):gsub("/", escaped))
end

---@param path string
---@return string
local function canonical(path)
  return (path:gsub("[^/]+", canonical_segment))
end

---@param path string
---@return string
local function strip(path)
  return (path:gsub(";[^/]*", ""))
end

---@param path string
---@return string
local function unescape_slashes(path)
  return (path:gsub("%%2F", "/"):gsub("%%5C", "/"))
end

---@param path string
---@return string[]|nil readings is nil if one of them has a dot segment.
local function readings_of(path)
  local whole = canonical(path)
  local bases = { whole }
  if whole:find(";", 1, true) then
    bases = { whole, canonical(strip(path)), strip(whole), canonical(path:match("^[^;]*")), strip(unescape_slashes(whole)) }
  end
  local readings = {}
  local seen = { [path] = true }
  for _, base in ipairs(bases) do
    for _, form in ipairs({ base, unescape_slashes(base) }) do
      if (form .. "/"):find("/%.%.?/") then
        return nil
      end
      for _, reading in ipairs({ form, (form:gsub("//+", "/")) }) do
        if not seen[reading] then
          seen[reading] = true
          table.insert(readings, reading)
        end
      end
    end
  end
  return readings
end

---@param handle userdata
local function list_readings(handle)
  if not handle:virtualHost():metadata():get("protected") then
    return
  end
  local route = handle:metadata()
  local target = handle:headers():get(":path")
  local path, query = target:match("^([^?]*)(.*)$")
  local literal = route:get("literal") or 0
  local readings = readings_of(path:sub(literal + 1))
  if readings == nil or #readings > handle:filterContext():get("maxReadings") then
    handle:respond({ [":status"] = "400" }, "The path is ambiguous.\n")
    return
  end
  if #readings == 0 then
    return
  end

  -- The request's own path comes last, which restores it and selects its route again.
  local targets = {}
  for _, reading in ipairs(readings) do
    table.insert(targets, path:sub(1, literal) .. reading .. query)
  end
  table.insert(targets, target)
  local state = handle:streamInfo():dynamicMetadata()
  state:set("gatehouse.spelling", "targets", targets)
  state:set("gatehouse.spelling", "protection", route:get("protection") or "")
end
