import type postgres from 'postgres'

/** A part of a query. */
export type Fragment = postgres.PendingQuery<postgres.Row[]>

/** A reply as a query gives it: each `…At` is a Date, which JSON turns into the string that the reply declares. */
export type Dated<Reply> = {
  [Key in keyof Reply]: Key extends `${string}At` ? Date | Exclude<Reply[Key], string> : Reply[Key]
}
