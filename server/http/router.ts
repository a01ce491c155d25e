import type { Router } from 'hono/router'
import { RegExpRouter } from 'hono/router/reg-exp-router'
import { SmartRouter } from 'hono/router/smart-router'
import { TrieRouter } from 'hono/router/trie-router'

/**
 * Gives GET a router of its own. Hono falls back to its slower router for all routes once a fixed segment stands
 * beside a parameter, as in /api/spaces/replay, and only routes for POST have such paths.
 */
export function routerByMethod<T>(): Router<T> {
  const reads = new SmartRouter<T>({ routers: [new RegExpRouter(), new TrieRouter()] })
  const writes = new TrieRouter<T>()
  const routerOf = (method: string): Router<T> => (method === 'GET' ? reads : writes)
  return {
    name: 'RouterByMethod',
    add: (method, path, handler) => routerOf(method).add(method, path, handler),
    match: (method, path) => routerOf(method).match(method, path),
  }
}
