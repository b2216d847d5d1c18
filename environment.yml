# The toolchain and the C++ libraries. Python peers and reference readers are in requirements-dev.txt.
name: decant
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=16
  - sysroot_linux-64=2.28  # The oldest glibc that the wheel runs on.
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - lld=22.1
  - clang-22=22.1
  - clang-tools=22.1
  - compiler-rt22=22.1  # libFuzzer and the sanitizers.
  - llvm-tools-22=22.1  # Puts names to the sanitizers' addresses.
  - patchelf=0.19
  - python=3.14  # As in .python-version: h5py and pyhdf have no build for 3.15.
  - uv=0.12
  - libarrow=25.0.0
  - libarrow-acero=25.0.0
  - libarrow-compute=25.0.0
  - libparquet=25.0.0
  - simdjson=4.6
  - simdutf=8.2
  - fast_float=8.1
  - libhwy=1.4
  - isa-l=2.32
  - xxhash=0.8
  - zstd=1.5.7
  - snappy=1.2
  - lz4-c=1.10
  - libiconv=1.18
  - liblzma-devel=5.8
  - expat=2.8
  - hdf5=2.1=nompi*  # 2.2 is built on later AWS libraries than Arrow is.
  - hdf4=4.2
  - blosc=1.21
  - bzip2=1.0
  - libprotobuf=7.35
  - libthrift=0.22
  - libboost-headers=1.91  # Thrift's headers include them.
  - croaring=4.7
  - cli11=2.7
  - fmt=12.2
  - gtest=1.18
  - rattler-build=0.63
  # Reference tools that only the tests run.
  - thrift-compiler=0.22
  - lzop=1.04
  - fish=4.6
  - groff=1.23
  - zsh=5.9
  # The build backend, of which PyPI has later releases.
  - pip
  - pip:
      - nanobind==3.1.0
      - scikit-build-core==1.2.1
