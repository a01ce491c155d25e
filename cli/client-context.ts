import { wldHome } from '../agents/wld/home.ts'
import type { ClientContext } from '../client/context.ts'
import { withDeviceToken } from '../client/device-token.ts'
import { createTransport } from '../client/transport.ts'
import { findHome } from './config/home.ts'

/** Sends through the proxy that this process's environment names, if any. */
export const send = withDeviceToken(createTransport(process.env), () => findHome(process.env).value)

export function clientContext(): ClientContext {
  const home = findHome(process.env).value
  return {
    home,
    wldHome: wldHome(),
    cwd: process.cwd(),
    send,
    localServer: async () => (await import('./serve/local-server.ts')).findLocalServer(home),
    defaultServer: async () => (await import('./config/load.ts')).loadConfig(process.env).values.publicUrl,
  }
}
