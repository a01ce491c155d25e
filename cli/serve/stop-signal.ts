/** Aborts at SIGTERM or SIGINT, and at any other of the process's events that is given. */
export function stopSignal(...events: string[]): AbortSignal {
  const stopping = new AbortController()
  // The listeners stay, because npm passes Ctrl-C on, and so it arrives twice.
  for (const name of ['SIGTERM', 'SIGINT', ...events]) process.on(name, () => stopping.abort())
  // The parent may have gone while this process was still loading.
  if (events.includes('disconnect') && process.connected === false) stopping.abort()
  // Listening for 'disconnect' would keep a process alive that has nothing else to do.
  process.channel?.unref()
  return stopping.signal
}
