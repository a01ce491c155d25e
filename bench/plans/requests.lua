-- Sends the requests of a file in turn. Each line is a path, a capability and, for a POST, a body, between tabs.
local requests = {}
local sent = 0

function init(args)
  for line in io.lines(args[1]) do
    local path, capability, body = line:match("([^\t]*)\t([^\t]*)\t(.*)")
    local headers = { ["Authorization"] = "Bearer " .. capability, ["Content-Type"] = "application/json" }
    requests[#requests + 1] = body == "" and wrk.format("GET", path, headers) or wrk.format("POST", path, headers, body)
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format("totals %d %d %d", summary.requests, summary.duration, failed))
end
