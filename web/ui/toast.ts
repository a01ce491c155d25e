import { messageOf } from '../../protocol/errors.ts'

// Screen readers announce changes only to a region that was there before.
const region = Object.assign(document.createElement('div'), { className: 'toast', role: 'status' })
document.body.append(region)
let timer: ReturnType<typeof setTimeout> | undefined

export function toast(message: string): void {
  region.textContent = message
  clearTimeout(timer)
  timer = setTimeout(() => region.replaceChildren(), 3000 + message.length * 50)
}

export function toastFailure(error: unknown): void {
  toast(messageOf(error))
}
