//! The STM32F405, on its internal 16 MHz clock, with USART1 on PA9 (out) and PA10 (in).
#![no_std]
#![no_main]
#![allow(unsafe_code, reason = "it writes flash")]

use cortex_m::peripheral::{SCB, SYST};
use kernlet_firmware::board::{Board, STM32F405};
use kernlet_firmware::{chip, protocol::BAUD};
use stm32f4::stm32f405::{Interrupt, Peripherals};

const CLOCK_HZ: u32 = 16_000_000;

kernlet_firmware::firmware!(STM32F405, set_up);

struct Stm32(Peripherals, SYST);

fn set_up() -> Stm32 {
    let (Some(chip), Some(mut core)) = (Peripherals::take(), cortex_m::Peripherals::take()) else {
        chip::fault()
    };
    // 128 × 4096 ticks of a 17 to 47 kHz clock are at least 11 s. An erase takes at most 2 s.
    chip.IWDG.kr().write(|w| w.key().start());
    chip.IWDG.kr().write(|w| w.key().unlock());
    chip.IWDG.pr().write(|w| w.pr().divide_by128());
    chip.IWDG.rlr().write(|w| w.rl().set(0xfff));
    while chip.IWDG.sr().read().bits() != 0 {}
    chip.IWDG.kr().write(|w| w.key().feed());
    core.SYST.set_reload(CLOCK_HZ);
    core.SYST.clear_current();

    chip.RCC.ahb1enr().modify(|_, w| w.gpioaen().enabled());
    chip.RCC.apb2enr().modify(|_, w| w.usart1en().enabled());
    // A peripheral's clock starts a few bus cycles after it is enabled.
    cortex_m::asm::dsb();
    chip.GPIOA.afrh().modify(|_, w| w.afrh9().af7().afrh10().af7());
    chip.GPIOA.pupdr().modify(|_, w| w.pupdr10().pull_up());
    chip.GPIOA.moder().modify(|_, w| w.moder9().alternate().moder10().alternate());
    let sixteenths = (CLOCK_HZ + BAUD / 2) / BAUD;
    chip.USART1.brr().write(|w| {
        w.div_mantissa().set((sixteenths / 16) as u16).div_fraction().set((sixteenths % 16) as u8)
    });
    chip.USART1.cr1().write(|w| w.ue().enabled().te().enabled().re().enabled().rxneie().enabled());
    Stm32(chip, core.SYST)
}

impl Stm32 {
    /// The flash's caches are off, as they are after a reset, so nothing stale can be read afterwards.
    fn with_flash_unlocked(&self, operation: impl FnOnce()) {
        let flash = &self.0.FLASH;
        // A key that is written to an unlocked controller is a bus error.
        if flash.cr().read().lock().is_locked() {
            flash.keyr().write(|w| w.key().set(0x4567_0123));
            flash.keyr().write(|w| w.key().set(0xcdef_89ab));
        }
        flash
            .sr()
            .write(|w| w.operr().clear().wrperr().clear().pgaerr().clear().pgperr().clear().pgserr().clear());
        operation();
        cortex_m::asm::dsb();
        while flash.sr().read().bsy().bit() {}
        flash.cr().write(|w| w.lock().locked());
    }
}

impl chip::Chip for Stm32 {
    const BOARD: &'static Board = &STM32F405;
    type Interrupt = Interrupt;
    const INTERRUPT: Interrupt = Interrupt::USART1;

    fn take(&self) -> Option<u8> {
        // An overrun raises the interrupt too. Reading the status and then the data clears it.
        let status = self.0.USART1.sr().read();
        (status.rxne().bit() || status.ore().bit()).then(|| self.0.USART1.dr().read().dr().bits() as u8)
    }

    fn send(&self, byte: u8) {
        // Reading the status and then writing the data clears the flag that is waited for.
        self.0.USART1.sr().read();
        self.0.USART1.dr().write(|w| w.dr().set(byte.into()));
        while !self.0.USART1.sr().read().tc().bit() {}
    }

    /// The watchdog counts in sleep too, so SysTick wakes the chip each second.
    fn sleep(&self) {
        const COUNTS_CORE_CLOCK: u32 = 0b101;
        const INTERRUPTS: u32 = 0b010;
        // SAFETY: interrupts are disabled, so SysTick's only ends `wfi`.
        unsafe {
            self.1.csr.write(COUNTS_CORE_CLOCK | INTERRUPTS);
            cortex_m::asm::wfi();
            self.1.csr.write(COUNTS_CORE_CLOCK);
        }
        SCB::clear_pendst();
    }

    fn feed(&self) {
        self.0.IWDG.kr().write(|w| w.key().feed());
    }

    fn watchdog_fired(&self) -> bool {
        let fired = self.0.RCC.csr().read().wdgrstf().bit();
        self.0.RCC.csr().modify(|_, w| w.rmvf().clear());
        fired
    }

    // Both work 32 bits at a time, which needs a supply of 2.7 V or more.
    unsafe fn erase(&self, address: u32) {
        // Sectors 0 to 4 make up the first 128 KiB.
        let sector = 4 + (address - STM32F405.firmware.start) / STM32F405.sector_bytes as u32;
        self.with_flash_unlocked(|| {
            // SAFETY: the caller vouches for the sector.
            self.0.FLASH.cr().write(|w| unsafe {
                w.lock().unlocked().psize().psize32().ser().sector_erase().snb().bits(sector as u8)
            });
            self.0.FLASH.cr().modify(|_, w| w.strt().start());
        });
    }

    #[inline(never)]
    unsafe fn program(&self, address: *mut u32, word: u32) {
        self.with_flash_unlocked(|| {
            self.0.FLASH.cr().write(|w| w.lock().unlocked().psize().psize32().pg().program());
            cortex_m::asm::dsb();
            // SAFETY: the caller vouches for the address.
            unsafe { address.write_volatile(word) };
        });
    }
}
