// Times NPP's YUYV conversion and remap from pageable and from pinned memory, to
// RGB on the GPU or the host. It reads and reports as scene.py describes. Each
// time is the host's clock around the copies, the work and a synchronise.

#include <cuda_runtime_api.h>
#include <npp.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int ring = 4, warmUp = 50, runs = 200;

void check(cudaError_t status, const char* call) {
	if (status != cudaSuccess) throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(status));
}

// A positive status is a warning, and the output is checked anyway.
void check(NppStatus status, const char* call) {
	if (status < NPP_SUCCESS) throw std::runtime_error(std::string(call) + ": status " + std::to_string(status));
}

#define CHECK(call) check(call, #call)

using Bytes = std::shared_ptr<Npp8u[]>;

Bytes onDevice(size_t size) {
	void* memory;
	CHECK(cudaMalloc(&memory, size));
	Bytes bytes(static_cast<Npp8u*>(memory), cudaFree);
	CHECK(cudaMemset(memory, 0, size));
	return bytes;
}

Bytes onHost(size_t size, bool pinned) {
	if (!pinned) return Bytes(new Npp8u[size]());
	void* memory;
	CHECK(cudaMallocHost(&memory, size));
	std::memset(memory, 0, size);
	return Bytes(static_cast<Npp8u*>(memory), cudaFreeHost);
}

Bytes load(const std::string& path, size_t size, bool pinned) {
	Bytes bytes = onHost(size, pinned);
	if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.get()), size))
		throw std::runtime_error("cannot read " + path);
	return bytes;
}

Bytes loadToDevice(const std::string& path, size_t size) {
	Bytes bytes = onDevice(size);
	CHECK(cudaMemcpy(bytes.get(), load(path, size, false).get(), size, cudaMemcpyHostToDevice));
	return bytes;
}

NppStreamContext newContext() {
	NppStreamContext context{};
	CHECK(cudaStreamCreateWithFlags(&context.hStream, cudaStreamNonBlocking));
	CHECK(cudaStreamGetFlags(context.hStream, &context.nStreamFlags));
	CHECK(cudaGetDevice(&context.nCudaDeviceId));
	cudaDeviceProp device;
	CHECK(cudaGetDeviceProperties(&device, context.nCudaDeviceId));
	context.nMultiProcessorCount = device.multiProcessorCount;
	context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
	context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
	context.nSharedMemPerBlock = device.sharedMemPerBlock;
	context.nCudaDevAttrComputeCapabilityMajor = device.major;
	context.nCudaDevAttrComputeCapabilityMinor = device.minor;
	return context;
}

template <typename Work>
double medianMicros(Work work) {
	std::vector<double> times;
	for (int n = 0; n < warmUp + runs; n++) {
		const auto start = std::chrono::steady_clock::now();
		work(n);
		const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
		if (n >= warmUp) times.push_back(time.count());
	}
	std::sort(times.begin(), times.end());
	return times[runs / 2];
}

void report(const std::string& folder, const std::string& name, double median, const Bytes& rgb, size_t size) {
	const std::string output = folder + "/" + name + ".rgb";
	if (!std::ofstream(output, std::ios::binary).write(reinterpret_cast<const char*>(rgb.get()), size).flush())
		throw std::runtime_error("cannot write " + output);
	const NppLibraryVersion* version = nppGetLibVersion();
	std::cout << R"({"name": ")" << name << R"(", "version": ")" << version->major << '.' << version->minor
		<< R"(", "p50_us": )" << median << R"(, "output": )" << std::quoted(output) << '}' << std::endl;
}

void measure(const NppStreamContext& context, const std::string& folder, bool pinned, bool download) {
	NppiSize size;
	if (!(std::ifstream(folder + "/size.txt") >> size.width >> size.height))
		throw std::runtime_error("cannot read " + folder + "/size.txt");
	const int width = size.width;
	const size_t pixels = size_t(width) * size.height;
	const Bytes frames = load(folder + "/frames.raw", ring * 2 * pixels, pinned), host = onHost(3 * pixels, pinned);
	const Bytes mapX = loadToDevice(folder + "/map_x.f32", 4 * pixels), mapY = loadToDevice(folder + "/map_y.f32", 4 * pixels);
	const Bytes yuyv = onDevice(2 * pixels), rgb = onDevice(3 * pixels), undistorted = onDevice(3 * pixels);
	CHECK(cudaDeviceSynchronize());

	const auto process = [&](int n, bool toHost) {
		const Npp8u* frame = frames.get() + n % ring * 2 * pixels;
		CHECK(cudaMemcpyAsync(yuyv.get(), frame, 2 * pixels, cudaMemcpyHostToDevice, context.hStream));
		CHECK(nppiYCbCr422ToRGB_8u_C2C3R_Ctx(yuyv.get(), 2 * width, rgb.get(), 3 * width, size, context));
		CHECK(nppiRemap_8u_C3R_Ctx(rgb.get(), size, 3 * width, NppiRect{0, 0, width, size.height},
			reinterpret_cast<const Npp32f*>(mapX.get()), 4 * width, reinterpret_cast<const Npp32f*>(mapY.get()), 4 * width,
			undistorted.get(), 3 * width, size, NPPI_INTER_LINEAR, context));
		if (toHost) CHECK(cudaMemcpyAsync(host.get(), undistorted.get(), 3 * pixels, cudaMemcpyDeviceToHost, context.hStream));
		CHECK(cudaStreamSynchronize(context.hStream));
	};
	const double median = medianMicros([&](int n) { process(n, download); });
	process(0, true);
	report(folder, std::string(pinned ? "npp_pinned" : "npp_pageable") + (download ? "+download" : ""), median, host, 3 * pixels);
}

} // namespace

int main(int argc, char** argv) try {
	const NppStreamContext context = newContext();
	for (int i = 1; i < argc; i++)
		for (const bool pinned : {true, false})
			for (const bool download : {false, true}) measure(context, argv[i], pinned, download);
	CHECK(cudaStreamDestroy(context.hStream));
} catch (const std::exception& error) {
	std::cerr << error.what() << '\n';
	return 1;
}
