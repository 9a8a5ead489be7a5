-- Looks up the route of one path that list_readings.lua has listed. A Lua filter can make only one such lookup.

---@param handle userdata
function envoy_on_request(handle)
  local state = handle:streamInfo():dynamicMetadata():get("gatehouse.spelling")
  local target = state and state.targets[handle:filterContext():get("index")]
  if not target then
    return
  end
  handle:headers():replace(":path", target)
  local protection = handle:metadata():get("protection")
  if protection and protection ~= state.protection then
    -- The access log must show the path that the client sent.
    handle:headers():replace(":path", state.targets[#state.targets])
    handle:respond({ [":status"] = "400" }, "The path is ambiguous.\n")
  end
end
