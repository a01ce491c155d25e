import { existsSync } from 'node:fs'
import { findOnPath } from '../db/embedded/install-command.js'

/**
 * The browser that tests and benchmarks drive.
 * @returns {string | undefined}
 */
export function findChromium() {
  const candidates = [
    process.env.CHROMIUM_PATH,
    ...['chromium', 'chromium-browser', 'google-chrome'].map(findOnPath),
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  ]
  return candidates.find((path) => path && existsSync(path))
}
