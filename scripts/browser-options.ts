import type { LaunchOptions } from 'playwright-core'
import { findChromium } from './chromium.js'

/** A name for loopback that browsers do not treat as secure, as they do not a host on a LAN. */
export const plainHttpHost = 'planhouse.test'

export function launchOptions(): LaunchOptions {
  // No other name resolves, so nothing that a test opens can leave the machine.
  const names = `--host-resolver-rules=MAP ${plainHttpHost} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost`
  return { executablePath: findChromium(), args: [names, '--no-proxy-server', '--disable-quic'] }
}
