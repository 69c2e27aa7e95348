import type { Span, TalkspanEvent } from '../../src/common/events.ts';
import { createElement, getElement } from '../shared/tool.ts';

const VISIBLE_SECONDS = 60;
const LANES = ['wearer', 'other', 'conversation'] as const;

/** A bar in one lane, or a gap across all of them. Its `end` is infinite while it continues. */
interface Bar extends Span {
  kind: (typeof LANES)[number] | 'gap';
}

/** The timeline of the last minute. It shows provisional speech, or turns if the service sends no speech events. */
export class Lanes {
  private bars: Bar[] = [];
  private hasSpeechEvents = false;
  private position = 0;

  clear(): void {
    [this.bars, this.position] = [[], 0];
  }

  addEvent(event: TalkspanEvent): void {
    if ('end' in event) this.position = Math.max(this.position, event.end);
    switch (event.type) {
      case 'begin':
        return this.clear();
      case 'speech_start':
        this.hasSpeechEvents = true;
        return this.setBar(event.speaker, event.start, Infinity);
      case 'speech_end':
        return this.setBar(event.speaker, event.start, event.end);
      case 'turn':
        if (!this.hasSpeechEvents) this.setBar(event.speaker === 'wearer' ? 'wearer' : 'other', event.start, event.end);
        return;
      case 'conversation_start':
        return this.setBar('conversation', event.start, Infinity);
      case 'conversation':
        return this.setBar('conversation', event.start, event.end);
      case 'gap':
        for (const bar of this.bars) if (bar.kind !== 'conversation') bar.end = Math.min(bar.end, event.start);
        return this.setBar('gap', event.start, event.end);
      case 'end':
        this.position = Math.max(this.position, event.duration);
    }
  }

  /** Draws the minute up to `position`, in seconds on the timeline. By default that is the last one known. */
  render(position = 0): void {
    this.position = Math.max(this.position, position);
    const startSeconds = this.position - VISIBLE_SECONDS;
    const toPercent = (seconds: number): string => `${(100 * Math.max(0, seconds)) / VISIBLE_SECONDS}%`;
    this.bars = this.bars.filter(({ end }) => end > startSeconds);
    for (const lane of LANES) {
      const elements = this.bars
        .filter(({ kind }) => kind === lane || kind === 'gap')
        .map(({ kind, start, end }) => {
          const element = createElement('span', { className: kind });
          element.style.left = toPercent(start - startSeconds);
          element.style.right = toPercent(this.position - end);
          return element;
        });
      getElement(`#lane-${lane}`).replaceChildren(...elements);
    }
  }

  /** Adds a bar, in place of an open one of the same kind. */
  private setBar(kind: Bar['kind'], start: number, end: number): void {
    this.bars = [...this.bars.filter((bar) => bar.kind !== kind || bar.end < Infinity), { kind, start, end }];
  }
}
