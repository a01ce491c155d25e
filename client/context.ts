import type { Transport } from '../protocol/plans/client.ts'

/**
 * All that this folder's functions know of the laptop. They read no environment variable, print nothing and ask
 * nothing, so that any front end can call them. A relative path is resolved as `node:fs` resolves it.
 */
export interface ClientContext {
  /** Planhouse's home folder, which holds the keys. */
  home: string
  /** wld's home folder, which is only ever read. */
  wldHome: string
  /** The folder that the user works in. Its project may name a server. */
  cwd: string
  send: Transport
  /** The URL of `planhouse serve` on this laptop, if it is running. */
  localServer(): Promise<string | undefined>
  /** The URL that `planhouse serve` would have here with its present settings. */
  defaultServer(): Promise<string>
}
