import type * as v from 'valibot'

/** One route of the console's API: the reply that it gives, and the schema of its body if it takes one. */
export type Call<Reply, Schema extends v.GenericSchema | undefined = undefined> = {
  body: Schema extends v.GenericSchema ? v.InferInput<Schema> : undefined
  reply: Reply
}

/** The reply of a change that has nothing more to tell. */
export type Done = { done: true }
