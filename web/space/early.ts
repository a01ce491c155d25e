// Asks for the space while the page's script is still on its way, which saves a round trip. It imports nothing, so
// that it can arrive first. If it guesses wrong, the page asks again.

const capability = /[#&;]cap=([\w-]{43})/.exec(location.hash)?.[1]
const space = location.origin + location.pathname.replace(/\/[ps]\/([\w-]+)$/, '/api/spaces/$1')

if (capability && !window.earlyReplies) {
  const headers = { authorization: `Bearer ${capability}` }
  const ask = (url: string): [string, Promise<Response | undefined>] => [
    url,
    fetch(url, { headers }).catch(() => undefined),
  ]
  window.earlyReplies = new Map([ask(`${space}/latest`), ask(`${space}/changes?since=0`)])
}

// The first use of each blocks for some 20 ms, which costs nothing while the network is busy.
setTimeout(() => new Date().toLocaleString(undefined, { month: 'short', hour: 'numeric' }))
setTimeout(() => navigator.cookieEnabled && localStorage.length)

declare global {
  interface Window {
    earlyReplies?: Map<string, Promise<Response | undefined>>
  }
}

export {}
