// A stand-in for a vendor's build of ONNX Runtime. It is the library REAL, but claims to be VERSION, with
// PROVIDER built in, and writes to the file LOG how that is attached. No provider is, so the CPU's is left
// with every node: with LENIENT it may run them, and otherwise the runtime refuses as it was told to.
// It refuses a model that has the operator REFUSED_AT_COMPILE, and fails the runs of one that has REFUSED_AT_RUN.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <string.h>

static const OrtApi *real;
static OrtApi api;
static char own; // stands for a provider's options
static char *providers[] = {PROVIDER, "CPUExecutionProvider"};

typedef const char *const *Texts;

static OrtStatus *note(const char *what, Texts keys, Texts values, size_t count) {
	FILE *log = fopen(LOG, "a");
	fprintf(log, "%s", what);
	for (size_t i = 0; i < count; i++) fprintf(log, " %s=%s", keys[i], values[i]);
	fprintf(log, "\n");
	fclose(log);
	return NULL;
}

static OrtStatus *list(char ***names, int *count) { return *names = providers, *count = 2, NULL; }
static OrtStatus *unlist(char **names, int count) { return NULL; }
static OrtStatus *byName(OrtSessionOptions *o, const char *name, Texts k, Texts v, size_t n) { return note(name, k, v, n); }
static OrtStatus *vitis(OrtSessionOptions *o, Texts k, Texts v, size_t n) { return note("append VitisAI", k, v, n); }

static OrtStatus *configure(OrtSessionOptions *o, const char *key, const char *value) {
	note("session", &key, &value, 1);
	return LENIENT ? NULL : real->AddSessionConfigEntry(o, key, value);
}

#define OWN_OPTIONS(name, Options) \
	static OrtStatus *create##name(Options **out) { return *out = (Options *)&own, NULL; } \
	static OrtStatus *update##name(Options *p, Texts k, Texts v, size_t n) { return note((char *)p == &own ? "update " #name : "?", k, v, n); } \
	static OrtStatus *append##name(OrtSessionOptions *o, const Options *p) { return note((char *)p == &own ? "append " #name : "?", 0, 0, 0); } \
	static void release##name(Options *p) { note((char *)p == &own ? "release " #name : "?", 0, 0, 0); }

OWN_OPTIONS(CANN, OrtCANNProviderOptions)
OWN_OPTIONS(TensorRT, OrtTensorRTProviderOptionsV2)

// The plug-in's device is the real runtime's CPU, under another name, and is of the kind HARDWARE.
#ifndef HARDWARE
#define HARDWARE OrtHardwareDeviceType_NPU
#endif
static OrtHardwareDeviceType kind(const OrtHardwareDevice *device) { return HARDWARE; }
static OrtStatus *plugIn(OrtEnv *env, const char *name, const char *path) { return note("register", &name, &path, 1); }
static const char *owner(const OrtEpDevice *device) { return "QNNExecutionProvider"; }
static OrtStatus *byDevice(OrtSessionOptions *o, OrtEnv *env, const OrtEpDevice *const *devices, size_t count, Texts k, Texts v, size_t n) {
	return note(real->EpDevice_EpName(devices[count - 1]), k, v, n);
}

#ifdef REFUSED_AT_COMPILE
static OrtStatus *compile(const OrtEnv *env, const void *file, size_t size, const OrtSessionOptions *o, OrtSession **out) {
	if (memmem(file, size, REFUSED_AT_COMPILE, strlen(REFUSED_AT_COMPILE))) return real->CreateStatus(ORT_FAIL, "no " REFUSED_AT_COMPILE);
	return real->CreateSessionFromArray(env, file, size, o, out);
}
#define REFUSE api.CreateSessionFromArray = compile
#elif defined REFUSED_AT_RUN
static OrtSession *doomed; // the newest session, if it has the operator

static OrtStatus *compile(const OrtEnv *env, const void *file, size_t size, const OrtSessionOptions *o, OrtSession **out) {
	OrtStatus *status = real->CreateSessionFromArray(env, file, size, o, out);
	doomed = memmem(file, size, REFUSED_AT_RUN, strlen(REFUSED_AT_RUN)) ? *out : NULL;
	return status;
}

static OrtStatus *run(OrtSession *s, const OrtRunOptions *o, Texts inNames, const OrtValue *const *in, size_t n, Texts outNames, size_t m, OrtValue **out) {
	return s == doomed ? real->CreateStatus(ORT_FAIL, "no " REFUSED_AT_RUN) : real->Run(s, o, inNames, in, n, outNames, m, out);
}
#define REFUSE api.CreateSessionFromArray = compile, api.Run = run
#else
#define REFUSE
#endif

static const OrtApi *getApi(uint32_t version) {
	const OrtApiBase *(*base)(void) = dlsym(dlopen(REAL, RTLD_NOW), "OrtGetApiBase");
	api = *(real = base()->GetApi(ORT_API_VERSION));
	api.GetAvailableProviders = list, api.ReleaseAvailableProviders = unlist, api.AddSessionConfigEntry = configure;
	api.SessionOptionsAppendExecutionProvider = byName, api.SessionOptionsAppendExecutionProvider_VitisAI = vitis;
	api.CreateCANNProviderOptions = createCANN, api.UpdateCANNProviderOptions = updateCANN;
	api.SessionOptionsAppendExecutionProvider_CANN = appendCANN, api.ReleaseCANNProviderOptions = releaseCANN;
	api.CreateTensorRTProviderOptions = createTensorRT, api.UpdateTensorRTProviderOptions = updateTensorRT;
	api.SessionOptionsAppendExecutionProvider_TensorRT_V2 = appendTensorRT, api.ReleaseTensorRTProviderOptions = releaseTensorRT;
	api.RegisterExecutionProviderLibrary = plugIn, api.EpDevice_EpName = owner, api.SessionOptionsAppendExecutionProvider_V2 = byDevice;
	api.HardwareDevice_Type = kind;
	REFUSE;
	return &api;
}

static const char *getVersion(void) { return VERSION; }

const OrtApiBase *OrtGetApiBase(void) {
	static const OrtApiBase base = {getApi, getVersion};
	return &base;
}
