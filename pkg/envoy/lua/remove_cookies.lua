-- Removes the cookies whose names have a prefix.

---@param handle userdata
function envoy_on_request(handle)
  local request = handle:headers()
  local prefix = handle:filterContext():get("prefix")
  local kept = {}
  for index = 0, request:getNumValues("cookie") - 1 do
    for pair in request:getAtIndex("cookie", index):gmatch("[^; ][^;]*") do
      if pair:gsub("^__Host%-", ""):sub(1, #prefix) ~= prefix then
        table.insert(kept, pair)
      end
    end
  end
  request:remove("cookie")
  if #kept > 0 then
    request:add("cookie", table.concat(kept, "; "))
  end
end
