-- Follows readings.lua.

envoy_on_request = list_readings
