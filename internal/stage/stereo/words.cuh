// Words is a short array that a thread loads and stores in chunks of 8 or 16 bytes.
#pragma once
#include "internal/sys/cuda/prelude.cuh"

namespace stereo {

#ifdef __CUDA__
typedef u32 Chunk2 __attribute__((ext_vector_type(2)));
typedef u32 Chunk4 __attribute__((ext_vector_type(4)));

// The compiler would split an ordinary load of which one word is not used.
DEVICE Chunk2 load_chunk(const Chunk2 *chunk) { return __nvvm_ldg_ui2(chunk); }
DEVICE Chunk4 load_chunk(const Chunk4 *chunk) { return __nvvm_ldg_ui4(chunk); }

// These stores tell the caches to evict their data first. Otherwise the paths' costs push the census out.
DEVICE void store_chunk(Chunk2 *to, Chunk2 c) {
  asm volatile("st.global.cs.v2.u32 [%0], {%1, %2};" ::"l"(to), "r"(c[0]), "r"(c[1]));
}
DEVICE void store_chunk(Chunk4 *to, Chunk4 c) {
  asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(c[0]), "r"(c[1]), "r"(c[2]), "r"(c[3]));
}
#else
// These are the versions for the tests' stand-in for the driver.
typedef u32 Chunk2 __attribute__((vector_size(8)));
typedef u32 Chunk4 __attribute__((vector_size(16)));

template <class Chunk> DEVICE Chunk load_chunk(const Chunk *chunk) { return read_only(chunk); }
template <class Chunk> DEVICE void store_chunk(Chunk *to, Chunk chunk) { *to = chunk; }
#endif

template <bool is_wide> struct ChunkType {
  typedef Chunk2 Type;
};

template <> struct ChunkType<true> {
  typedef Chunk4 Type;
};

template <int count> struct Words {
  typedef typename ChunkType<count % 4 == 0>::Type Chunk;
  enum { chunk_words = sizeof(Chunk) / sizeof(u32), chunks = count / chunk_words };

  u32 at[count];

  // load reads the chunks from places that are stride chunks apart. No thread of the launch may write them.
  DEVICE void load(const u32 *first, int stride) {
#pragma unroll
    for (int i = 0; i < chunks; i++) {
      Chunk chunk = load_chunk((const Chunk *)first + i * stride);
#pragma unroll
      for (int j = 0; j < chunk_words; j++) {
        at[i * chunk_words + j] = chunk[j];
      }
    }
  }

  // store is the reverse of load.
  DEVICE void store(u32 *first, int stride) const {
#pragma unroll
    for (int i = 0; i < chunks; i++) {
      Chunk chunk = {};
#pragma unroll
      for (int j = 0; j < chunk_words; j++) {
        chunk[j] = at[i * chunk_words + j];
      }
      store_chunk((Chunk *)first + i * stride, chunk);
    }
  }
};

}  // namespace stereo
