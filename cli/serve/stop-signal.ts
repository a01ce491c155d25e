/** Aborts at SIGTERM or SIGINT, and at any other of the process's events that is given. */
export function stopSignal(...events: string[]): AbortSignal {
  const stopping = new AbortController()
  // `on`, not `once`: npm passes Ctrl-C on, so it arrives twice.
  for (const name of ['SIGTERM', 'SIGINT', ...events]) process.on(name, () => stopping.abort())
  // Listening for 'disconnect' would keep a process alive that has nothing else to do.
  process.channel?.unref()
  return stopping.signal
}
