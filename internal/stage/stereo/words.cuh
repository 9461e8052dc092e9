// Words is a short array that a thread loads and stores in chunks of 4, 8 or 16 bytes.
#pragma once
#include "internal/sys/cuda/prelude.cuh"

namespace stereo {

template <int count> struct alignas(4 * count) Chunk {
  u32 words[count];
};

#ifdef __CUDA__

// The compiler would split an ordinary load of which one word is not used.
template <int count> DEVICE Chunk<count> load_chunk(const Chunk<count> *from) {
  typedef u32 Vector __attribute__((ext_vector_type(count)));
  if constexpr (count == 4) {
    return __builtin_bit_cast(Chunk<count>, __nvvm_ldg_ui4((const Vector *)from));
  } else if constexpr (count == 2) {
    return __builtin_bit_cast(Chunk<count>, __nvvm_ldg_ui2((const Vector *)from));
  } else {
    return {{read_only(from->words)}};
  }
}

// These stores tell the caches to evict their data first. Otherwise the paths' costs push the census out.
template <int count> DEVICE void store_chunk(Chunk<count> *to, const Chunk<count> &chunk) {
  const u32 *w = chunk.words;
  if constexpr (count == 4) {
    asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]));
  } else if constexpr (count == 2) {
    asm volatile("st.global.cs.v2.u32 [%0], {%1, %2};" ::"l"(to), "r"(w[0]), "r"(w[1]));
  } else {
    asm volatile("st.global.cs.u32 [%0], %1;" ::"l"(to), "r"(w[0]));
  }
}

#else

// These are the versions for the tests' stand-in for the driver.
template <int count> DEVICE Chunk<count> load_chunk(const Chunk<count> *from) { return read_only(from); }
template <int count> DEVICE void store_chunk(Chunk<count> *to, const Chunk<count> &chunk) { *to = chunk; }

#endif

// The address of the words is a multiple of alignment words.
template <int count, int alignment = count> struct Words {
  enum { chunk_words = alignment < 4 ? alignment : 4, chunks = count / chunk_words };

  u32 at[count];

  // load reads the chunks from places that are stride chunks apart. No thread of the launch may write them.
  DEVICE void load(const u32 *first, int stride) {
#pragma unroll
    for (int i = 0; i < chunks; i++) {
      Chunk<chunk_words> chunk = load_chunk((const Chunk<chunk_words> *)first + i * stride);
#pragma unroll
      for (int j = 0; j < chunk_words; j++) {
        at[i * chunk_words + j] = chunk.words[j];
      }
    }
  }

  // store is the reverse of load.
  DEVICE void store(u32 *first, int stride) const {
#pragma unroll
    for (int i = 0; i < chunks; i++) {
      Chunk<chunk_words> chunk;
#pragma unroll
      for (int j = 0; j < chunk_words; j++) {
        chunk.words[j] = at[i * chunk_words + j];
      }
      store_chunk((Chunk<chunk_words> *)first + i * stride, chunk);
    }
  }
};

}  // namespace stereo
