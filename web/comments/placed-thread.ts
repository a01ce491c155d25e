import type { Span } from '../../protocol/review/document.ts'
import type { Placement } from '../../protocol/review/placement.ts'
import type { Thread } from '../../protocol/review/threads.ts'

export interface PlacedThread {
  thread: Thread
  /** Missing while what it takes to place the thread is being fetched. */
  placement?: Placement
  /** Set if there is a place to show: characters of a Plan, or items of a Session. */
  span?: Span
  /** The file that holds the span, in a Plan of several. */
  file?: string
}
