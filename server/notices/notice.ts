import type { NoticeMessage } from '../../db/schema/notices.ts'

/** Something that the channels should know now. It stays due for as long as it is true, and is told once. */
export interface DueNotice {
  /** Two notices with one key tell the same thing. */
  key: string
  /** It is worded only when some channel has not had it. People's names go in only if `withNames` is set. */
  word(withNames: boolean): NoticeMessage | Promise<NoticeMessage>
  /** Whether it was due at that earlier time too. A notice without this tells of the present, and may be repeated. */
  wasDueAt?(time: Date): boolean | Promise<boolean>
  /** A later notice makes this one pointless, so it is only marked as told. */
  isOvertaken?: boolean
}

const dollars = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' })

export const usd = (amount: number): string => dollars.format(amount)
