---@param handle userdata
function envoy_on_request(handle)
  handle:respond({ [":status"] = "400" }, "The Host header is not valid.\n")
end
