import { fromUint8Array } from 'js-base64'
import pLimit from 'p-limit'
import { messageOf } from '../../../protocol/errors.ts'
import { fetchImage, type ImageSource, imageTypeOf } from '../../../protocol/plans/images.ts'
import { create } from '../../markdown/render.ts'

/** Fetches and decrypts each image once, whichever revisions show it. */
export class Images {
  readonly #source: ImageSource
  readonly #addresses = new Map<string, Promise<string>>()
  // Over HTTP/1.1 a browser has six connections, and comments need some of them.
  readonly #limit = pLimit(3)

  constructor(source: ImageSource) {
    this.#source = source
  }

  /** Puts the picture into the element that holds its description, if the Plan has it. */
  async show(holder: HTMLElement): Promise<void> {
    const { hash, size, width, height, source } = holder.dataset
    if (!hash) return
    const caption = create('span', { className: holder.textContent === 'Image' ? 'caption unwritten' : 'caption' })
    const standsAlone = holder.closest('[data-block]')?.textContent?.trim() === holder.textContent?.trim()
    holder.classList.toggle('alone', standsAlone)
    caption.append(...holder.childNodes)
    holder.append(caption)
    try {
      // The caption is the image's description, so a screen reader needs no second one.
      const image = create('img', { alt: '', src: await this.#addressOf(hash, Number(size)) })
      if (width) image.setAttribute('width', width)
      else if (height) image.style.height = `${Number.parseInt(height, 10)}px`
      image.onerror = () => {
        image.remove()
        holder.dataset.source = `${source} is damaged`
      }
      holder.prepend(image)
      delete holder.dataset.source
    } catch (error) {
      holder.dataset.source = `${source}. ${messageOf(error)}`
    }
    holder.classList.add('settled')
  }

  /** An SVG at a `blob:` address would run its scripts with this page's rights if it were opened in a tab. */
  #addressOf(hash: string, size: number): Promise<string> {
    const known = this.#addresses.get(hash)
    if (known) return known
    const address = this.#limit(fetchImage, this.#source, { hash, size }).then(
      (bytes) => `data:${imageTypeOf(bytes)};base64,${fromUint8Array(bytes)}`,
    )
    this.#addresses.set(hash, address)
    address.catch(() => this.#addresses.delete(hash))
    return address
  }
}
