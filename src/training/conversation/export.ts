import { hash } from 'node:crypto';
import { createManifest, formatFeaturesNote, type Manifest } from '../../models/manifest.ts';
import { MARKERS } from '../../models/streaming-model.ts';
import { writeModelDirectory } from '../model-directory.ts';
import type { Architecture, StreamingArchitecture, WindowArchitecture } from '../networks/architecture.ts';
import type { Precision } from '../networks/onnx-graph.ts';
import { OnnxStreamingGraph } from '../networks/onnx-streaming-graph.ts';
import { OnnxWindowGraph } from '../networks/onnx-window-graph.ts';
import type { Weights } from '../networks/weights.ts';

export interface ExportOptions {
  architecture: Architecture;
  weights: Weights;
  precision: Precision;
  training?: Manifest['training'];
}

interface EncodedNetworks extends Pick<Manifest, 'stateSizes'> {
  fsd: Uint8Array;
  fusion: Uint8Array;
}

/** Writes a directory that `--model` accepts: the two networks as ONNX, and their manifest. */
export function exportModel(directory: string, options: ExportOptions): void {
  const { architecture, precision, training } = options;
  const { fsd, fusion, stateSizes } =
    architecture.kind === 'streaming' ? encodeStreaming(architecture, options) : encodeWindowed(architecture, options);
  const manifest = createManifest({
    architecture: architecture.name,
    features: architecture.features,
    stateSizes,
    weights: { fsd: hash('sha256', fsd), fusion: hash('sha256', fusion) },
    training: { ...training, precision },
  });
  writeModelDirectory(directory, { 'fsd.onnx': fsd, 'fusion.onnx': fusion }, manifest);
}

function encodeWindowed(architecture: WindowArchitecture, { weights, precision }: ExportOptions): EncodedNetworks {
  const { bands } = architecture.features;
  const [fsd, fusion] = [0, 1].map(() => new OnnxWindowGraph(weights, precision));
  const { scores, embeddings } = architecture.fsd(fsd, fsd.input('spectrogram', bands));
  const { labels, speakers, settings } = architecture.fusion(fusion, {
    spectrogram: fusion.input('spectrogram', bands),
    scores: fusion.input('scores', scores.channels),
    embeddings: fusion.input('embeddings', embeddings.channels),
  });
  const note = formatFeaturesNote(architecture.features);
  return {
    fsd: fsd.encode(note, { scores: fsd.sigmoid(scores), embeddings }),
    fusion: fusion.encode(note, {
      labels: fusion.softmax(labels),
      speakers: fusion.sigmoid(speakers),
      settings: fusion.softmax(settings),
    }),
  };
}

function encodeStreaming(architecture: StreamingArchitecture, { weights, precision }: ExportOptions): EncodedNetworks {
  const [fsd, fusion] = [0, 1].map(() => new OnnxStreamingGraph(weights, precision));
  const { scores, embeddings } = architecture.fsd(fsd, fsd.input('spectrogram', architecture.features.bands));
  const { provisional, frames, labels, settings } = architecture.fusion(fusion, {
    scores: fusion.input('scores', scores.channels),
    embeddings: fusion.input('embeddings', embeddings.channels),
    markers: fusion.input('markers', MARKERS.length),
  });
  const note = formatFeaturesNote(architecture.features);
  return {
    fsd: fsd.encode(note, { scores: fsd.sigmoid(scores), embeddings }),
    fusion: fusion.encode(note, {
      provisional: fusion.sigmoid(provisional),
      frames: fusion.sigmoid(frames),
      labels: fusion.softmax(labels),
      settings: fusion.softmax(settings),
    }),
    stateSizes: { fsd: fsd.stateSize, fusion: fusion.stateSize },
  };
}
