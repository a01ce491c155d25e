import type { VNode } from 'preact'

const paths = {
  house: 'M4 11l8-7 8 7v9H4zM9 13h6M9 16.5h4',
  comment: 'M4 5h16v11h-9l-4 4v-4H4z',
  pen: 'M4 20l1-5L16 4l4 4L9 19zM13 7l4 4',
  check: 'M5 13l5 5L19 7',
  cross: 'M6 6l12 12M18 6L6 18',
  plus: 'M12 5v14M5 12h14',
  changes: 'M12 4v10M7 9h10M7 19h10',
  share: 'M12 15V4M8 8l4-4 4 4M5 13v7h14v-7',
  link: 'M10 14l4-4M8 11l-2 2a3.5 3.5 0 005 5l2-2M16 13l2-2a3.5 3.5 0 00-5-5l-2 2',
  shield: 'M12 3l8 3v6c0 4-3 7-8 9-5-2-8-5-8-9V6zM8.5 12l2.5 2.5 4.5-5',
  lock: 'M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 017 0v3',
}

/** Decoration only: whatever holds it has its own label. */
export function Icon({ name }: { name: keyof typeof paths }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  )
}

export function Brand(): VNode {
  return (
    <span class="brand">
      <Icon name="house" />
      Planhouse
    </span>
  )
}
