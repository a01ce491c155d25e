import type { OpenSpace } from './open-space.ts'

// Over HTTP/1.1 a browser has six connections to a host for all of its tabs, and a stream holds one.
const maxStreamingTabs = 3
const pollMs = 5000
const firstRetryMs = 250

type TabMessage = { claimedBy: number } | { spaceId: string; version: number }

/** Keeps a space current. The tabs that were used last hold a stream, other visible tabs poll, and hidden tabs wait. */
export function follow(space: OpenSpace): void {
  const { spaceId } = space.link
  const tab = Math.random()
  const channel = new BroadcastChannel('planhouse-streams')
  const tell = (message: TabMessage): void => channel.postMessage(message)
  const laterClaims = new Set<number>()
  let stream: AbortController | undefined

  const onVersion = (version: number): void => {
    if (version > space.version || space.isOffline) void space.sync()
  }

  const listen = async (signal: AbortSignal): Promise<void> => {
    let retryMs = firstRetryMs
    const heard = (version: number): void => {
      retryMs = firstRetryMs
      onVersion(version)
      tell({ spaceId, version })
    }
    while (!signal.aborted && !space.ended) {
      await space.client.watch(heard, signal).catch(() => {})
      if (signal.aborted) return
      // The reply to this request shows whether the link was revoked or the server is away.
      await space.sync()
      await new Promise((resume) => setTimeout(resume, retryMs * (0.5 + Math.random())))
      retryMs = Math.min(retryMs * 2, pollMs)
    }
  }

  const release = (): void => {
    stream?.abort()
    stream = undefined
  }

  const claim = (): void => {
    laterClaims.clear()
    tell({ claimedBy: tab })
    if (stream) return
    stream = new AbortController()
    void listen(stream.signal)
  }

  channel.onmessage = ({ data }: MessageEvent<TabMessage>) => {
    if ('claimedBy' in data) {
      if (laterClaims.add(data.claimedBy).size >= maxStreamingTabs) release()
    } else if (data.spaceId === spaceId && !stream && !document.hidden) {
      onVersion(data.version)
    }
  }
  setInterval(() => stream || document.hidden || space.ended || space.sync(), pollMs)
  const adjust = (): void => (document.hidden ? release() : claim())
  document.addEventListener('visibilitychange', adjust)
  addEventListener('focus', adjust)
  addEventListener('online', () => space.sync())
  adjust()
}
