-- The case of an authentication scheme has no meaning, but Envoy's filters know only one spelling.
local spellings = { bearer = "Bearer ", basic = "Basic " }

---@param handle userdata
function envoy_on_request(handle)
  local scheme, rest = (handle:headers():get("authorization") or ""):match("^(%a+) +(.*)")
  local spelling = scheme and spellings[scheme:lower()]
  if spelling then
    handle:headers():replace("authorization", spelling .. rest)
  end
end
