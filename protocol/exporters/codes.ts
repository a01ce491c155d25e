const meanings: Record<string, string> = {
  // From the network.
  dns_failure: 'The host name was not found. Check the endpoint, and the DNS of the machine that runs the sidecar.',
  connection_refused: 'Nothing listens at that address and port.',
  connection_failed: 'The endpoint could not be reached.',
  container_loopback:
    'The sidecar runs in a container, where localhost is the container itself. Use the name of the other container, or host.containers.internal.',
  tls_untrusted: "The endpoint's certificate is not trusted. For a private CA, give the sidecar NODE_EXTRA_CA_CERTS.",
  tls_failure: 'The TLS handshake failed. The endpoint may not speak HTTPS.',
  request_not_built: 'The request could not be built. A credential may hold a character that no HTTP header allows.',

  // From the sidecar.
  no_sidecar: 'No sidecar is running. Start "planhouse serve", or "planhouse exporters run".',
  exporter_missing: 'The exporter is not installed. Install it with "planhouse exporters install".',
  package_changed: 'The stored package is not the one that was approved, so it does not run. Install it again.',
  load_failed: 'The exporter could not be loaded, or has no "deliver" export.',
  credentials_needed: 'The credentials are missing, or were sealed for another key or destination. Save them again.',
  exporter_error: 'The exporter threw an error.',
  deadline: 'The exporter gave no result within 30 seconds.',
  malformed_result: 'The exporter gave a result that the contract does not know.',
  worker_exit: "The exporter's process ended during the call.",
  memory_limit: 'The exporter used too much memory, and was ended.',
  process_lost: 'The sidecar was lost during the call.',
  restored:
    'The database was restored from a backup, and has forgotten what was sent since. Older items are unconfirmed.',
  maybe_sent: 'It is older than a restore, and may have been sent before it.',
  cleared: 'It may have arrived. Its history was then cleared on its laptop, so it is not sent again.',
  unrecognized: 'The exporter gave a code that is not well formed.',
  read_back: 'It was read back as it was sent.',
  not_found: 'The destination said that it took it, but does not return it.',
  lookup_failed: 'The exporter could not read from the destination.',
  mismatch: 'The destination holds this item with other values, or more than once.',

  // From packages.
  accepted: 'The destination took it.',
  uncertain: 'It may or may not have arrived.',
  not_accepted: 'The destination did not take it.',
  otlp_success: 'The destination took it.',
  otlp_warning: 'The destination took it, with a warning.',
  otlp_rejected: 'The destination refused this item.',
  invalid_configuration: 'The endpoint or the credentials are not usable.',
  invalid_observation: 'The exporter cannot send this item.',
  deadline_before_send: 'Time ran out before it was sent.',
  ambiguous_response: 'The reply did not say whether it was stored.',
  transport_or_response_failure: 'The connection failed, perhaps after sending.',
  ingestion_suspended: 'The keys are right, but the destination has suspended ingestion. Check its quota.',
  held_back: 'It was not sent, because the request before it failed.',
  wrong_project: 'The keys open a project whose ID is not the external project given here.',
  http_400: 'The destination refused the request as malformed.',
  http_401: 'The keys were refused. They are wrong, or belong to another region.',
  http_403: 'The keys may not be used for this. Use keys that may write to this project.',
  http_404: 'There is no such route at the endpoint. Check its path.',
  http_405: 'The endpoint takes no such request. Check its path.',
  http_413: 'The request was too large.',
  http_429: 'The destination asked to slow down.',
}

const redirectCode = /^http_30[1278]$/

/** `ownMeanings` are those that the exporter declares for its own codes. */
export function explainCode(code: string, ownMeanings: Record<string, string> = {}): string {
  const known = [meanings, ownMeanings].find((table) => Object.hasOwn(table, code))
  if (known) return known[code] as string
  const status = /^http_(\d{3})$/.exec(code)?.[1]
  if (redirectCode.test(code)) return `The endpoint redirects to another address (HTTP ${status}).`
  return status ? `The destination answered with HTTP ${status}.` : `The exporter reported "${code}".`
}

/** Whether the code says that the endpoint is wrong, so that neither new credentials nor a resume would help. */
export function isAddressProblem(code: string): boolean {
  return redirectCode.test(code) || ['http_404', 'http_405', 'http_410'].includes(code)
}
