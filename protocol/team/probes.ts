// What `planhouse doctor` and the server say to each other through the proxy.
import * as v from 'valibot'
import { csrfHeader } from './console.ts'

/** The request headers that Planhouse needs a proxy to pass on, each with a value for the probe to send. */
export const probedHeaders = {
  authorization: 'Bearer probe',
  cookie: 'probe=1',
  'idempotency-key': 'probe',
  [csrfHeader]: '1',
}

/** A request as it arrived, and the settings of the server that it arrived at. */
export const Echo = v.object({
  /** This differs in every reply, which shows whether a proxy caches them. */
  nonce: v.string(),
  /** The names of the `probedHeaders` that arrived unchanged. */
  headers: v.array(v.string()),
  connection: v.nullable(v.string()),
  forwardedFor: v.nullable(v.string()),
  peer: v.nullable(v.string()),
  isPeerTrusted: v.boolean(),
  /** The address that the server takes for the caller's, and whether that address may create spaces. */
  address: v.nullable(v.string()),
  mayCreate: v.boolean(),
  publicUrl: v.string(),
  maxRequestBytes: v.number(),
  maxTotalBytes: v.number(),
})
export type Echo = v.InferOutput<typeof Echo>

/** How long the probing stream stays open after its one event. A proxy that buffers passes nothing on until then. */
export const probeStreamMs = 10_000
