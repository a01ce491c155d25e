import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { addDays } from '../../../protocol/usage/dates.ts'
import { gapExplanations } from '../../../protocol/usage/report.ts'
import { go, Link, type QueryChanges } from '../address.tsx'
import { formatCompact, formatDay, formatDays, formatShortDay, formatUsd } from '../format.ts'
import { type Bar, type Bars, ticksUpTo } from './bars.ts'
import { type MeasureName, measures } from './figures.tsx'
import { withDates } from './filters.ts'

const height = 260
const margin = { top: 16, left: 52, bottom: 26 }
const floor = height - margin.bottom
const capHeight = 10
const labelWidth = 72

export function Chart({ bars, series, unit, measure }: Bars & { measure: MeasureName }): VNode {
  const holder = useRef<HTMLDivElement>(null)
  const [width, setWidth] = useState(0)
  const [pointedAt, pointAt] = useState<number>()
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0))
    if (holder.current) observer.observe(holder.current)
    return () => observer.disconnect()
  }, [])

  const ticks = ticksUpTo(Math.max(...bars.map((it) => it.known)))
  const scale = (floor - margin.top) / (ticks.at(-1) || 1)
  const slot = Math.max(0, width - margin.left) / bars.length
  const barWidth = Math.min(56, slot * 0.72)
  const middleOf = (index: number): number => margin.left + slot * (index + 0.5)
  const labelEvery = Math.ceil(labelWidth / slot)
  const tickLabel = (value: number): string =>
    measure === 'tokens' ? formatCompact(value) : value % 1 > 0 ? formatUsd(value) : `$${formatCompact(value)}`
  const point = ({ clientX }: PointerEvent): void =>
    pointAt(Math.floor((clientX - (holder.current?.getBoundingClientRect().left ?? 0) - margin.left) / slot))
  const pointed = pointedAt === undefined || bars[pointedAt]?.isBlank ? undefined : bars[pointedAt]
  const datesOf = ({ first, last }: Bar): QueryChanges => withDates({ start: first, end: addDays(last, 1) })
  // A finger cannot hover, so its tap only shows the tip, which has a link.
  const choose = ({ pointerType, button }: PointerEvent): void => {
    if (pointed && pointerType === 'mouse' && button === 0) go(datesOf(pointed))
  }

  return (
    <div ref={holder} class="chart" onPointerLeave={({ pointerType }) => pointerType === 'mouse' && pointAt(undefined)}>
      <svg
        role="img"
        aria-label={`${measures[measure].title} by ${unit} and model. The table below has the figures.`}
        width="100%"
        onPointerMove={point}
        onPointerDown={point}
        onPointerUp={choose}
        height={height}
      >
        <pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
          <line x1="1" x2="1" y2="5" />
        </pattern>
        {pointed && <rect class="pointed" x={middleOf(pointedAt ?? 0) - slot / 2} width={slot} height={floor} />}
        {ticks.map((tick) => (
          <g key={tick} class="tick" transform={`translate(0 ${floor - tick * scale})`}>
            <line x1={margin.left} x2={width} />
            <text x={margin.left - 8} dy="0.32em" text-anchor="end">
              {tickLabel(tick)}
            </text>
          </g>
        ))}
        {bars.map((bar, index) => (
          <g key={bar.first} transform={`translate(${middleOf(index)} 0)`}>
            {!bar.isBlank && <Stack bar={bar} width={barWidth} scale={scale} />}
            {index % labelEvery === 0 && middleOf(index) + 22 < width && (
              <text y={height - 6} text-anchor="middle">
                {unit === 'month' ? bar.first.slice(0, 7) : formatShortDay(bar.first)}
              </text>
            )}
          </g>
        ))}
      </svg>
      {pointed && (
        <div class="tip" style={tipPlace(middleOf(pointedAt ?? 0), slot, width)}>
          <Tip bar={pointed} series={series} format={measures[measure].format} />
          <Link to={datesOf(pointed)} toTop>
            Show this {unit}
          </Link>
        </div>
      )}
    </div>
  )
}

/** Places the tip beside the bar, on the side with more room. */
function tipPlace(x: number, slot: number, width: number): Record<string, string> {
  const [side, distance] = x < width / 2 ? ['left', x] : ['right', width - x]
  return { [side]: `min(${distance + slot / 2 + 4}px, 100% - var(--tip-width))` }
}

function Stack({ bar, width, scale }: { bar: Bar; width: number; scale: number }): VNode {
  const place = { x: -width / 2, width }
  const hasGap = bar.gaps.length > 0
  if (bar.known === 0) {
    if (hasGap) return <rect {...place} class="unknown" y={margin.top} height={floor - margin.top} />
    return <rect {...place} class="zero" y={floor - 1} height={2} />
  }
  // Even the smallest amount is drawn two pixels high.
  const stretch = Math.max(scale, 2 / bar.known)
  let top = floor
  const parts = bar.parts.map((value, index) => {
    top -= value * stretch
    return value > 0 && <rect key={index} {...place} class={`series-${index}`} y={top} height={value * stretch} />
  })
  return (
    <>
      {parts}
      {hasGap && <rect {...place} class="partial" y={top - capHeight} height={capHeight} />}
    </>
  )
}

function Tip({ bar, series, format }: { bar: Bar; series: string[]; format(value: number): string }): VNode {
  const { first, last, known, gaps, parts } = bar
  return (
    <>
      <p class="line">
        <strong>{first === last ? formatDay(first) : formatDays(first, last)}</strong>
        <strong>{gaps.length === 0 || known > 0 ? format(known) : 'unknown'}</strong>
      </p>
      {parts.map(
        (value, index) =>
          value > 0 && (
            <p key={series[index]} class="line">
              <span>
                <i class={`swatch series-${index}`} />
                {series[index]}
              </span>
              {format(value)}
            </p>
          ),
      )}
      {gaps.length > 0 && <p class="hint">Partial: {gaps.map((gap) => gapExplanations[gap]).join('; ')}.</p>}
    </>
  )
}
