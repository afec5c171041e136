// Streams, events and graphs. Work runs only when something waits for it.
#include <algorithm>
#include <deque>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "driver.h"

using namespace emulator;

namespace {

struct Queue {
  std::deque<Work> waiting;
  size_t done = 0;
  bool crashed = false;

  size_t end() const { return done + waiting.size(); }

  void runUpTo(size_t place) {
    while (done < place) {
      Work work = std::move(waiting.front());
      waiting.pop_front(), done++, counts.queued--;
      crashed = crashed || !work();
    }
  }
};

std::set<CUstream> streams;

}  // namespace

struct CUgraph_st {
  std::vector<Work> work;
};

struct CUgraphExec_st {
  std::shared_ptr<CUgraph_st> graph;
};

struct CUstream_st {
  CUcontext context;
  std::shared_ptr<Queue> queue;
  CUgraph captured;
};

struct CUevent_st {
  CUcontext context;
  std::shared_ptr<Queue> queue;
  size_t place;

  bool reach() const {
    if (queue) queue->runUpTo(place);
    return !queue || !queue->crashed;
  }
};

#define OWN(stream) REQUIRE(streams.count(stream) && stream->context == current, INVALID_HANDLE)
#define NOT_CAPTURING(stream) \
  OWN(stream); \
  REQUIRE(!stream->captured, STREAM_CAPTURE_UNSUPPORTED)

CUresult emulator::enqueue(CUstream stream, Work work) {
  OWN(stream);
  if (stream->captured) stream->captured->work.push_back(work);
  else stream->queue->waiting.push_back(work), counts.queued++;
  return CUDA_SUCCESS;
}

void emulator::runAllStreams() {
  for (CUstream stream : streams) stream->queue->runUpTo(stream->queue->end());
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  ENTER;
  REQUIRE(flags == CU_STREAM_NON_BLOCKING, INVALID_VALUE);
  streams.insert(*stream = new CUstream_st{current, std::make_shared<Queue>()});
  return counts.streams++, CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER;
  NOT_CAPTURING(stream);
  stream->queue->runUpTo(stream->queue->end());
  return std::exchange(stream->queue->crashed, false) ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER;
  NOT_CAPTURING(stream);
  cuStreamSynchronize(stream);
  streams.erase(stream);
  delete stream;
  return counts.streams--, CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  ENTER;
  return *event = new CUevent_st{current}, counts.events++, CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER;
  delete event;
  return counts.events--, CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER;
  NOT_CAPTURING(stream);
  REQUIRE(event->context == current, INVALID_HANDLE);
  return *event = {current, stream->queue, stream->queue->end()}, CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER;
  return event->reach() ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  ENTER;
  NOT_CAPTURING(stream);
  REQUIRE(flags == 0, INVALID_VALUE);
  return faults.noEventWaits ? CUDA_SUCCESS : enqueue(stream, [place = *event] { return place.reach(); });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  ENTER;
  NOT_CAPTURING(stream);
  REQUIRE(mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, INVALID_VALUE);
  return stream->captured = new CUgraph_st, capturing = true, counts.graphs++, CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  ENTER;
  OWN(stream);
  REQUIRE(stream->captured && capturing, STREAM_CAPTURE_WRONG_THREAD);
  return *graph = std::exchange(stream->captured, nullptr), capturing = false, CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  ENTER;
  delete graph;
  return counts.graphs--, CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  ENTER;
  REQUIRE(flags == 0, INVALID_VALUE);
  return *executable = new CUgraphExec_st{std::make_shared<CUgraph_st>(*graph)}, counts.graphs++, CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  ENTER;
  delete executable;
  return counts.graphs--, CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  ENTER;
  NOT_CAPTURING(stream);
  REQUIRE(!due(faults.refusedLaunch), LAUNCH_OUT_OF_RESOURCES);
  counts.graphLaunches++;
  return enqueue(stream, [graph = executable->graph] {
    return std::all_of(graph->work.begin(), graph->work.end(), [](const Work& work) { return work(); });
  });
}
