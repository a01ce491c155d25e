import type { HttpBindings } from '@hono/node-server'
import type { Context } from 'hono'
import type { GenericSchema } from 'valibot'
import type { Scope } from '../../protocol/plans/link.ts'

export type Env = { Bindings: HttpBindings }
export type HttpContext = Context<Env>

/** One declaration serves both the router and the OpenAPI document. */
export interface Route {
  method: 'GET' | 'POST'
  path: string
  summary: string
  /** The capability that the route needs, if any. */
  scope?: Scope
  /** The other kinds of bearer token that the route takes, if it needs one. */
  tokens?: ('device' | 'report')[]
  parameters?: { name: string; in: 'header' | 'query'; required: boolean; description: string }[]
  body?: GenericSchema
  status: number
  /** A JSON schema, or the content type of another kind of reply. */
  reply: GenericSchema | string
  handle(c: HttpContext): Response | Promise<Response>
}

/** A route that the OpenAPI document omits, because only this server's own pages and commands may rely on it. */
export type Endpoint = Pick<Route, 'method' | 'path' | 'handle'>
