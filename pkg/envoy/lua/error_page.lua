-- Replaces the body of an error response. Envoy's custom response filter would drop headers such as WWW-Authenticate.

---@param handle userdata
function envoy_on_response(handle)
  local headers = handle:headers()
  local name = handle:filterContext():get(headers:get(":status"))
  if not name then
    return
  end
  local page = handle:filterContext():get(name) or (handle:streamInfo():dynamicMetadata():get("gatehouse.error_page") or {}).page
  if not page then
    return
  end
  for _, header in ipairs({ "content-encoding", "content-language", "content-range", "content-disposition", "etag", "last-modified" }) do
    headers:remove(header)
  end
  headers:replace("content-type", page.contentType)
  headers:replace("content-length", #page.body)
  if handle:requestHeaders():get(":method") == "HEAD" then
    return
  end
  local sent = false
  for chunk in handle:bodyChunks() do
    chunk:setBytes(sent and "" or page.body)
    sent = true
  end
  if not sent then
    handle:body(true):setBytes(page.body)
  end
end
