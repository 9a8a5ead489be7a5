-- Fetches the page for an error response from a backend, for error_page.lua to use.

---@param handle userdata
function envoy_on_response(handle)
  local status = handle:headers():get(":status")
  local name = handle:filterContext():get(status)
  local page = name and handle:filterContext():get(name)
  if not page then
    return
  end
  local request = handle:requestHeaders()
  local headers, body = handle:httpCall(page.cluster, {
    [":method"] = "GET",
    [":path"] = page.path,
    [":authority"] = page.host,
    ["x-code"] = status,
    ["x-format"] = request:get("accept"),
    ["x-original-uri"] = request:get(":path"),
    ["x-request-id"] = request:get("x-request-id"),
  }, "", 2000)
  if headers[":status"] == "200" and not headers["content-encoding"] and #(body or "") <= 131072 then
    local fetched = { body = body or "", contentType = headers["content-type"] or "text/html" }
    handle:streamInfo():dynamicMetadata():set("gatehouse.error_page", "page", fetched)
  end
end
